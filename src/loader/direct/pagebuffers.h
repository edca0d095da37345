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
	uint64_t last_filled; /* by the outbox's count of pages */
} Range;

typedef struct Outbox
{
	Sender *sender;
	int nranges;
	Range *ranges; /* by target */
	int nopen;
	int total_capacity;
	uint64_t nfilled;
} Outbox;

extern Outbox outbox_make(const Plan *plan, Sender *sender);
extern void outbox_free(Outbox *outbox);

extern bool outbox_add_to_new_page(Outbox *outbox, int target, Tuple tuple,
								   LoadError *err);

/* The tuple must be no longer than PAGE_MAX_TUPLE_BYTES. */
static inline bool
outbox_add(Outbox *outbox, int target, Tuple tuple, LoadError *err)
{
	const Range *range = &outbox->ranges[target];

	return (range->page != NULL &&
			page_add(range->page, tuple, range->reserve_bytes)) ||
		   outbox_add_to_new_page(outbox, target, tuple, err);
}

/* Send all but each target's last page, which may be far from full. */
extern bool outbox_send_full(Outbox *outbox, LoadError *err);

/* Take over the tuples that another outbox has left after that. */
extern bool outbox_merge(Outbox *outbox, const Outbox *other, LoadError *err);

/* Send everything.  Nothing can be added afterwards. */
extern bool outbox_send_all(Outbox *outbox, LoadError *err);

#endif
