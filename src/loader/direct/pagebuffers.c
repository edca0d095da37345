/*
 * pagebuffers.c
 *	  One worker's pages, gathered into ranges for each target.
 *
 * Each target that has had a row keeps one page open, so only full pages are
 * sent before the end.  Beyond that, ranges grow as they fill, within a budget.
 * Input that is sorted by partition leaves ranges idle, and those give way.
 */
#include "loader/direct/pagebuffers.h"

#include <stdlib.h>

#define BUDGET_PAGES 1536

/* Keeps the pages aligned, with the protocol's padding before them. */
#define LEAD_BYTES 64

Outbox
outbox_make(const Plan *plan, Sender *sender)
{
	Outbox outbox = {.sender = sender,
					 .nranges = plan->ntargets,
					 .ranges = memory_alloc(plan->ntargets, sizeof(Range))};

	for (int i = 0; i < plan->nleaves; i++)
		outbox.ranges[i].reserve_bytes = plan->leaves[i].reserve_bytes;
	return outbox;
}

void
outbox_free(Outbox *outbox)
{
	for (int i = 0; i < outbox->nranges; i++)
		free(outbox->ranges[i].memory);
	free(outbox->ranges);
}

static char *
page_at(const Range *range, int number)
{
	return range->memory + LEAD_BYTES + (size_t) number * PAGE_BYTES;
}

static void
resize(Outbox *outbox, Range *range, int capacity)
{
	range->memory = memory_resize(
		range->memory, LEAD_BYTES + (size_t) capacity * PAGE_BYTES, 1);
	memset(range->memory, 0, LEAD_BYTES);
	outbox->total_capacity += capacity - range->capacity;
	range->capacity = capacity;
	range->page = page_at(range, range->nfull);
}

static bool
send_full_pages(Outbox *outbox, Range *range, LoadError *err)
{
	int npages = range->nfull;

	range->nfull = 0;
	return npages == 0 ||
		   sender_send(outbox->sender, (int) (range - outbox->ranges),
					   page_at(range, 0), npages, err);
}

static bool
send_all_but_open_page(Outbox *outbox, Range *range, LoadError *err)
{
	if (range->nfull == 0)
		return true;
	if (!send_full_pages(outbox, range, err))
		return false;
	range->page = memcpy(page_at(range, 0), range->page, PAGE_BYTES);
	return true;
}

/* Where rows are spread evenly, each open range fills a page in about nopen. */
static bool
shrink_idle_ranges(Outbox *outbox, LoadError *err)
{
	uint64_t patience = RANGE_MAX_PAGES + 4 * (uint64_t) outbox->nopen;

	for (Range *range = outbox->ranges;
		 range < outbox->ranges + outbox->nranges; range++)
	{
		if (range->capacity <= 1 ||
			outbox->nfilled - range->last_filled < patience)
			continue;
		if (!send_all_but_open_page(outbox, range, err))
			return false;
		resize(outbox, range, 1);
	}
	return true;
}

/* The range has no page left. */
static bool
grow_or_send(Outbox *outbox, Range *range, LoadError *err)
{
	int more = range->capacity < RANGE_MAX_PAGES ? range->capacity : 0;

	if (more > 0 && outbox->total_capacity + more > BUDGET_PAGES &&
		!shrink_idle_ranges(outbox, err))
		return false;
	if (more == 0 || outbox->total_capacity + more > BUDGET_PAGES)
		return send_full_pages(outbox, range, err);
	resize(outbox, range, range->capacity + more);
	return true;
}

bool
outbox_add_to_new_page(Outbox *outbox, int target, Tuple tuple, LoadError *err)
{
	Range *range = &outbox->ranges[target];

	range->last_filled = ++outbox->nfilled;
	if (range->page == NULL)
	{
		outbox->nopen++;
		resize(outbox, range, 1);
	}
	else
	{
		page_seal(range->page);
		if (++range->nfull == range->capacity &&
			!grow_or_send(outbox, range, err))
			return false;
	}
	range->page = page_at(range, range->nfull);
	page_init(range->page);
	return page_add(range->page, tuple, range->reserve_bytes) ||
		   error_set(err, "a tuple of %zu bytes fits no page", tuple.len);
}

bool
outbox_send_full(Outbox *outbox, LoadError *err)
{
	for (int i = 0; i < outbox->nranges; i++)
		if (!send_all_but_open_page(outbox, &outbox->ranges[i], err))
			return false;
	return true;
}

bool
outbox_merge(Outbox *outbox, const Outbox *other, LoadError *err)
{
	for (int target = 0; target < other->nranges; target++)
	{
		const char *page = other->ranges[target].page;

		for (int i = 0; page != NULL && i < page_count_tuples(page); i++)
			if (!outbox_add(outbox, target, page_get_tuple(page, i), err))
				return false;
	}
	return true;
}

bool
outbox_send_all(Outbox *outbox, LoadError *err)
{
	for (Range *range = outbox->ranges;
		 range < outbox->ranges + outbox->nranges; range++)
	{
		if (range->page == NULL)
			continue;
		page_seal(range->page);
		range->nfull++;
		if (!send_full_pages(outbox, range, err))
			return false;
	}
	return true;
}
