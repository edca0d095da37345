/*
 * dates.h
 *	  Refuse dates whose order of day and month would be a guess.
 */
#ifndef BULKFILL_DATES_H
#define BULKFILL_DATES_H

#include "input/chunk.h"

/* Start watching the source's date columns, if its order was not given. */
extern void dates_watch(SourceInfo *source);

/* Reject the rows whose dates go against the session's order. */
extern void dates_examine(Chunk *chunk);

/* Once the file is read: fail if some column has only doubtful dates. */
extern bool dates_check(const SourceInfo *source, LoadError *err);

/* If the value is a date in another order, add a hint and return true. */
extern bool dates_advise(DateOrder order, const char *value, size_t len,
						 LoadError *err);

#endif
