/*
 * badrows.h
 *	  Hold one batch's bad rows until they can be settled in input order.
 */
#ifndef BULKFILL_BADROWS_H
#define BULKFILL_BADROWS_H

#include "base/error.h"
#include "base/vector.h"

/* A LoadError without its strings, which start at texts_offset. */
typedef struct BadRow
{
	uint32_t row;
	bool excusable;
	bool line_is_row;
	bool has_value;
	const char *file;
	uint64_t line;
	size_t texts_offset;
} BadRow;

/* A zeroed BadRows is empty. */
typedef struct BadRows
{
	VECTOR(BadRow) entries;
	Buffer texts;
	VECTOR(uint32_t) numbers; /* the entries' rows, once sorted */
} BadRows;

static inline uint32_t
badrows_count(const BadRows *bad)
{
	return (uint32_t) bad->entries.count;
}

/* Record a copy of a row's error, and whether --max-errors may excuse it. */
extern void badrows_add(BadRows *bad, uint32_t row, bool excusable,
						const LoadError *err);

/* Sort by row, keep each row's first error, and return the row numbers. */
extern const uint32_t *badrows_sort(BadRows *bad);

/* Fill err with the error at index.  Returns whether it is excusable. */
extern bool badrows_get(const BadRows *bad, uint32_t index, LoadError *err);

/* The index of a row that was added, once the rows are sorted. */
extern uint32_t badrows_find(const BadRows *bad, uint32_t row);

/* Forget all the rows, but keep the memory for the next batch. */
extern void badrows_clear(BadRows *bad);
extern void badrows_free(BadRows *bad);

#endif
