/*
 * blockset.h
 *	  A set of block numbers, kept as runs.
 */
#ifndef BULKFILL_BLOCKSET_H
#define BULKFILL_BLOCKSET_H

#include "storage/block.h"

/* The blocks from "first" up to, and not including, "end". */
typedef struct BlockSpan
{
	BlockNumber first;
	BlockNumber end;
} BlockSpan;

/* A zeroed BlockSet is empty.  It lasts as long as the transaction. */
typedef struct BlockSet
{
	BlockSpan *spans;
	int count;
	int capacity;
} BlockSet;

/* Add a span, which may overlap those that are there. */
extern void blockset_add(BlockSet *set, BlockSpan span);

/* Put the spans in order, and join those that overlap or touch. */
extern void blockset_sort(BlockSet *set);

/* Count the blocks of a sorted set. */
extern BlockNumber blockset_count(const BlockSet *set);

#endif
