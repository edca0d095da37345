/*
 * pagebuffers.h
 *	  One worker's pages, gathered into ranges for each target.
 */
#ifndef BULKFILL_PAGEBUFFERS_H
#define BULKFILL_PAGEBUFFERS_H

#include "base/error.h"
#include "pagebuild/heap/page.h"

/* A worker's ranges grow only while they have fewer pages than this in all. */
#define BUDGET_PAGES 1536

/* Takes whole pages for a target.  RANGE_PAD_BYTES of zeros come before them.
 */
typedef bool (*RangeSender)(void *arg, int target, const char *pages,
							int npages, LoadError *err);

typedef struct Range
{
	char *page; /* the one being filled, after the full ones; NULL at first */
	size_t reserve_bytes;
	char *memory;
	int nfull;
	int capacity;		  /* in pages */
	uint64_t last_filled; /* by the buffers's count of pages */
} Range;

typedef struct PageBuffers
{
	RangeSender send;
	void *send_arg;
	int nranges;
	Range *ranges; /* by target */
	int nopen;
	int total_capacity;
	uint64_t nfilled;
} PageBuffers;

extern PageBuffers pagebuffers_make(int ntargets, RangeSender send,
									void *send_arg);
extern void pagebuffers_free(PageBuffers *buffers);

extern bool pagebuffers_add_to_new_page(PageBuffers *buffers, int target,
										Tuple tuple, LoadError *err);

/* The tuple must be no longer than PAGE_MAX_TUPLE_BYTES. */
static inline bool
pagebuffers_add(PageBuffers *buffers, int target, Tuple tuple, LoadError *err)
{
	const Range *range = &buffers->ranges[target];

	return (range->page != NULL &&
			page_add(range->page, tuple, range->reserve_bytes)) ||
		   pagebuffers_add_to_new_page(buffers, target, tuple, err);
}

/* Send all but each target's last page, which may be far from full. */
extern bool pagebuffers_send_full(PageBuffers *buffers, LoadError *err);

/* Take over the tuples that another buffers has left after that. */
extern bool pagebuffers_merge(PageBuffers *buffers, const PageBuffers *other,
							  LoadError *err);

/* Send everything.  Nothing can be added afterwards. */
extern bool pagebuffers_send_all(PageBuffers *buffers, LoadError *err);

#endif
