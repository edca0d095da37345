/*
 * segment.h
 *	  Runs of blocks in a relation's segment files, without the storage manager.
 *
 * A run may straddle two segments.
 */
#ifndef BULKFILL_SEGMENT_H
#define BULKFILL_SEGMENT_H

#include "walgen/policy.h"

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

extern void segment_write(BlockRun run, const char *pages);

/* Have the next checkpoint sync the run's files, or else sync them now. */
extern void segment_request_sync(BlockRun run);

#endif
