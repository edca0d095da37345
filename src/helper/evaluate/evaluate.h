/*
 * evaluate.h
 *	  Work out for the client what it cannot be sure of itself.
 */
#ifndef BULKFILL_EVALUATE_H
#define BULKFILL_EVALUATE_H

#include "helper/core/load.h"

/*
 * All but the last take requests and give answers as message_answer does.  Only
 * with keep_going do they go on after a request whose answer is an error.
 */

/* Convert fields with a type's input or receive function, in any session. */
extern bytea *convert_values(Oid type, int32 typmod, bool binary,
							 const bytea *fields, bool keep_going);

/* Evaluate a default for each attnum in the list, in the list's order. */
extern bytea *defaults_evaluate(Load *load, const bytea *attnums,
								bool keep_going);

/* Answer each tuple with its leaf's number, or the constraint it breaks. */
extern bytea *checks_run(const bytea *tuples, bool keep_going);

/* Do what checks_run does for the tuples that are good, in any writer. */
extern bytea *screen_rows(SharedLoad *shared, const bytea *tuples,
						  bool keep_going);

/* Do what defaults_evaluate does for the columns that writers draw. */
extern bytea *screen_draw_defaults(SharedLoad *shared, const bytea *attnums,
								   bool keep_going);

/* Draw "count" unused value ids, four bytes each, for TOAST target "number". */
extern bytea *toastids_draw(Load *load, int number, int count);

#endif
