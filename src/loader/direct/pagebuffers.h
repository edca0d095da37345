/*
 * pagebuffers.h
 *	  One worker's pages, gathered into ranges for each target.
 */
#ifndef BULKFILL_PAGEBUFFERS_H
#define BULKFILL_PAGEBUFFERS_H

#include "loader/direct/plan.h"
#include "loader/direct/sender.h"
#include "pagebuild/heap/page.h"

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
	Sender *sender;
	int nranges;
	Range *ranges; /* by target */
	int nopen;
	int total_capacity;
	uint64_t nfilled;
} PageBuffers;

extern PageBuffers pagebuffers_make(const Plan *plan, Sender *sender);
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
