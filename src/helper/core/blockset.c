/*
 * blockset.c
 *	  A set of block numbers, kept as runs.
 */
#include "postgres.h"

#include "helper/core/blockset.h"

#include "utils/memutils.h"

#define FIRST_CAPACITY 4

/* Extend a span by one that starts within it or at its end, if "next" does. */
static bool
try_to_join(BlockSpan *span, BlockSpan next)
{
	if (next.first < span->first || next.first > span->end)
		return false;
	span->end = Max(span->end, next.end);
	return true;
}

void
blockset_add(BlockSet *set, BlockSpan span)
{
	if (set->count > 0 && try_to_join(&set->spans[set->count - 1], span))
		return;
	if (set->spans == NULL)
	{
		set->capacity = FIRST_CAPACITY;
		set->spans = MemoryContextAlloc(TopTransactionContext,
										set->capacity * sizeof(BlockSpan));
	}
	else if (set->count == set->capacity)
	{
		set->capacity *= 2;
		set->spans = repalloc(set->spans, set->capacity * sizeof(BlockSpan));
	}
	set->spans[set->count++] = span;
}

/* Order spans by their first blocks, for qsort. */
static int
compare_spans(const void *a, const void *b)
{
	BlockNumber first = ((const BlockSpan *) a)->first;
	BlockNumber second = ((const BlockSpan *) b)->first;

	return (first > second) - (first < second);
}

void
blockset_sort(BlockSet *set)
{
	int last = 0;

	if (set->count == 0)
		return;
	qsort(set->spans, set->count, sizeof(BlockSpan), compare_spans);
	for (int i = 1; i < set->count; i++)
		if (!try_to_join(&set->spans[last], set->spans[i]))
			set->spans[++last] = set->spans[i];
	set->count = last + 1;
}

BlockNumber
blockset_count(const BlockSet *set)
{
	BlockNumber count = 0;

	for (int i = 0; i < set->count; i++)
		count += set->spans[i].end - set->spans[i].first;
	return count;
}
