/*
 * dates.h
 *	  Question dates that the server would read by a guess.
 */
#ifndef BULKFILL_DATES_H
#define BULKFILL_DATES_H

#include "input/chunk/chunk.h"

/* The name of each DateOrder, as --datestyle takes it, and then NULL. */
extern const char *const date_order_names[];

/* Start watching the source's date columns, unless its format was given. */
extern void dates_watch(SourceInfo *source);

/*
 * Gather what a chunk's dates show of their order.  Rows with a bare number for
 * a date are rejected, and so are those with a date in another order than the
 * session's, unless the user gave that order.
 */
extern void dates_examine(Chunk *chunk);

/* Once the file is read: fail if some column has only doubtful dates. */
extern bool dates_check(const SourceInfo *source, LoadError *err);

/* If the value is a date in another order, explain that and return true. */
extern bool dates_explain_order(const SourceInfo *source, const char *value,
								size_t len, LoadError *err);

/* Name the --as that may read a value which is no date as it stands. */
extern void dates_hint_on_notation(const InputColumn *column, View value,
								   LoadError *err);

#endif
