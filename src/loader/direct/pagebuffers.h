/*
 * pagebuffers.h
 *	  One worker's pages, gathered into ranges for each target.
 *
 * A target is a relation that takes pages: a leaf or its TOAST table.  A range
 * is a run of one target's pages that goes to the server in one call.
 */
#ifndef BULKFILL_PAGEBUFFERS_H
#define BULKFILL_PAGEBUFFERS_H

#include "base/error.h"
#include "pagebuild/heap/page.h"

/* A worker's ranges grow only while they have fewer pages than this in all. */
#define BUDGET_PAGES 1536

/*
 * A function that takes a range of whole pages for a target.  In memory,
 * RANGE_PAD_BYTES of zeros come before the pages.
 */
typedef bool (*RangeSender)(void *arg, int target, const char *pages,
							int npages, LoadError *err);

/* The pages of one target that have not been sent yet. */
typedef struct Range
{
	char *page; /* the one being filled, after the full ones; NULL at first */
	size_t reserve_bytes; /* kept free on each page, for the fillfactor */
	char *memory;
	int nfull;
	int capacity;		   /* in pages */
	uint64_t last_started; /* nstarted when this range last started a page */
} Range;

typedef struct PageBuffers
{
	RangeSender send;
	void *send_arg;
	int nranges;
	Range *ranges;		/* by target */
	int nopen;			/* ranges that have had a tuple */
	int total_capacity; /* of all ranges, in pages */
	int budget; /* for that; BUDGET_PAGES, unless the worker has others */
	uint64_t nstarted; /* pages started so far, in all ranges */
} PageBuffers;

/* Make an empty range for each target.  Their pages will go to "send". */
extern PageBuffers pagebuffers_make(int ntargets, RangeSender send,
									void *send_arg);
extern void pagebuffers_free(PageBuffers *buffers);

/*
 * The slow path of pagebuffers_add: seal the target's open page, if it has one,
 * and put the tuple on a new page.  This may send ranges.
 */
extern bool pagebuffers_add_to_new_page(PageBuffers *buffers, int target,
										Tuple tuple, LoadError *err);

/*
 * Copy a tuple into the target's open page, or into a new one if it does not
 * fit.  The tuple must be no longer than PAGE_MAX_TUPLE_BYTES.
 */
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

/*
 * Add the tuples on another worker's open pages to our own.  That worker's full
 * pages must have been sent already, by pagebuffers_send_full.
 */
extern bool pagebuffers_merge(PageBuffers *buffers, const PageBuffers *other,
							  LoadError *err);

/* Send everything.  Nothing can be added afterwards. */
extern bool pagebuffers_send_all(PageBuffers *buffers, LoadError *err);

#endif
