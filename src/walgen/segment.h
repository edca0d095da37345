/*
 * segment.h
 *	  Runs of blocks in a relation's segment files, without the storage manager.
 *
 * A run may straddle two segments.
 */
#ifndef BULKFILL_SEGMENT_H
#define BULKFILL_SEGMENT_H

#include "walgen/policy.h"

/* Consecutive blocks in one fork of a relation. */
typedef struct BlockRun
{
	const Storage *storage;
	ForkNumber fork;
	BlockNumber first;
	int npages;
} BlockRun;

/* Make the run of npages from "first", or raise an error if that is too far. */
extern BlockRun segment_make_run(const Storage *storage, BlockNumber first,
								 int npages);

/*
 * Extend the fork with zero pages that own their disk space.  Runs must be
 * reserved in order, so that every segment but the last is full.
 */
extern void segment_reserve(BlockRun run);

/*
 * Reserve the next npages blocks of a main fork that others extend too, and
 * have its new length synced.  The caller holds the relation's extension lock.
 */
extern BlockRun segment_reserve_at_end(const Storage *storage, int npages);

/* Write pages to reserved blocks.  This neither logs nor syncs them. */
extern void segment_write(BlockRun run, const char *pages);

/*
 * Have the next checkpoint sync the run's files, or sync them now if its queue
 * is full.  The request must agree with that of register_dirty_segment().
 */
extern void segment_request_sync(BlockRun run);

#endif
