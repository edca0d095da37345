/*
 * sift.h
 *	  Find the staged rows that the target refuses, for --max-errors.
 *
 * These are the faults that the staging table could not see: in a trigger, a
 * partition's bounds, or a constraint on columns that the input lacks.
 */
#ifndef BULKFILL_SIFT_H
#define BULKFILL_SIFT_H

#include "base/badrows.h"
#include "loader/merge/attempt.h"

/* Some bad rows of one table.  A zeroed Sifting has none. */
typedef struct Sifting
{
	Merge *merge;
	BadRows errors;
	VECTOR(uint64_t) places; /* by the errors' numbers */
} Sifting;

/*
 * After the statement has failed, find out whether its row may be skipped.  If
 * so, collect that row, and up to "most" in all of its table's.  The caller
 * must roll back what this does to the staging table.
 */
extern bool sift_collect(const Statement *failed, const Failure *failure,
						 uint64_t most, Sifting *sifting, LoadError *err);

/* Set aside the rows that were collected. */
extern bool sift_set_aside(const Sifting *sifting, LoadError *err);

extern void sift_free(Sifting *sifting);

#endif
