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

/*
 * Extend the fork with zero pages that own their disk space.  Runs must be
 * reserved in order, so that every segment but the last is full.
 */
extern void segment_reserve(BlockRun run);

/* Write pages to reserved blocks.  This neither logs nor syncs them. */
extern void segment_write(BlockRun run, const char *pages);

/*
 * Have the next checkpoint sync the run's files, or sync them now if its queue
 * is full.  The request must agree with that of register_dirty_segment().
 */
extern void segment_request_sync(BlockRun run);

#endif
