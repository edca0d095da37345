/*
 * evaluate.h
 *	  Work out for the client what it cannot be sure of itself.
 */
#ifndef BULKFILL_EVALUATE_H
#define BULKFILL_EVALUATE_H

#include "helper/core/load.h"

/*
 * The first three take requests and give answers as message_answer does.  Only
 * with keep_going do they go on after a request whose answer is an error.
 */

/* Datums from a type's input or receive function.  Any session may ask. */
extern bytea *convert_values(Oid type, int32 typmod, bool binary,
							 const bytea *fields, bool keep_going);

/* A default for each attnum, evaluated in their order. */
extern bytea *defaults_evaluate(Load *load, const bytea *attnums,
								bool keep_going);

/* For each tuple, the number of its leaf, or the constraint that it breaks. */
extern bytea *checks_run(const bytea *tuples, bool keep_going);

/* Unused value ids for a TOAST target, four bytes each. */
extern bytea *toastids_draw(const Load *load, int number, int count);

#endif
