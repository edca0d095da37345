/*
 * merge.h
 *	  Merge one stretch of keys from a tree's sorted runs.
 */
#ifndef BULKFILL_MERGE_H
#define BULKFILL_MERGE_H

#include "helper/btree/order.h"
#include "helper/btree/runs.h"

/*
 * The keys from "lower" up to, and not including, "upper".  NULL is no limit.
 */
typedef struct KeyRange
{
	IndexTuple lower;
	IndexTuple upper;
} KeyRange;

typedef struct Merge Merge;

/*
 * Start merging, with buffers of about so many bytes in all.  If that is too
 * little for the runs, some are first merged into longer ones.
 */
extern Merge *merge_begin(SharedLoad *shared, Order *order, const Run *runs,
						  int nruns, KeyRange range, Size memory);

/* Return the next tuple, which lasts until the next call, or NULL. */
extern IndexTuple merge_next(Merge *merge);

/* Close the runs, and free the merge. */
extern void merge_end(Merge *merge);

#endif
