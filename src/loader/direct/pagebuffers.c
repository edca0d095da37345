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

#include "base/memory.h"
#include "base/protocol.h"

/*
 * A range's memory starts with this many zeros.  They supply the protocol's
 * RANGE_PAD_BYTES, and keep the pages after them aligned.
 */
#define LEAD_BYTES 64

PageBuffers
pagebuffers_make(int ntargets, RangeSender send, void *send_arg)
{
	return (PageBuffers){.send = send,
						 .send_arg = send_arg,
						 .nranges = ntargets,
						 .budget = BUDGET_PAGES,
						 .ranges = memory_alloc(ntargets, sizeof(Range))};
}

void
pagebuffers_free(PageBuffers *buffers)
{
	for (int i = 0; i < buffers->nranges; i++)
		free(buffers->ranges[i].memory);
	free(buffers->ranges);
}

/* Return the address of a range's page, counting from 0. */
static char *
page_at(const Range *range, int number)
{
	return range->memory + LEAD_BYTES + (size_t) number * PAGE_BYTES;
}

/*
 * Give a range room for "capacity" pages, and count that against the budget.
 * The memory may move, so the pointer to the open page is set again.
 */
static void
resize(PageBuffers *buffers, Range *range, int capacity)
{
	range->memory = memory_resize(
		range->memory, LEAD_BYTES + (size_t) capacity * PAGE_BYTES, 1);
	memset(range->memory, 0, LEAD_BYTES);
	buffers->total_capacity += capacity - range->capacity;
	range->capacity = capacity;
	range->page = page_at(range, range->nfull);
}

/*
 * Send the range's full pages, if any, and forget them.  The caller must deal
 * with range->page, which is left where it was.
 */
static bool
send_full_pages(PageBuffers *buffers, Range *range, LoadError *err)
{
	int npages = range->nfull;

	range->nfull = 0;
	return npages == 0 ||
		   buffers->send(buffers->send_arg, (int) (range - buffers->ranges),
						 page_at(range, 0), npages, err);
}

/* Send the range's full pages, and move its open page to the front. */
static bool
send_all_but_open_page(PageBuffers *buffers, Range *range, LoadError *err)
{
	if (range->nfull == 0)
		return true;
	if (!send_full_pages(buffers, range, err))
		return false;
	range->page = memcpy(page_at(range, 0), range->page, PAGE_BYTES);
	return true;
}

/*
 * Free some of the budget: send the full pages of each idle range, and cut it
 * down to its open page.
 *
 * Time is counted in pages started, over all ranges.  Where rows are spread
 * evenly, each open range starts a page about once in nopen, so a range is idle
 * only if it has gone several times as long without one.
 */
static bool
shrink_idle_ranges(PageBuffers *buffers, LoadError *err)
{
	uint64_t patience = RANGE_MAX_PAGES + 4 * (uint64_t) buffers->nopen;

	for (Range *range = buffers->ranges;
		 range < buffers->ranges + buffers->nranges; range++)
	{
		if (range->capacity <= 1 ||
			buffers->nstarted - range->last_started < patience)
			continue;
		if (!send_all_but_open_page(buffers, range, err))
			return false;
		resize(buffers, range, 1);
	}
	return true;
}

/*
 * Make room in a range whose pages are all full.  It doubles if RANGE_MAX_PAGES
 * and the budget allow, if need be at the cost of idle ranges; otherwise its
 * pages are sent.
 */
static bool
grow_or_send(PageBuffers *buffers, Range *range, LoadError *err)
{
	int more = range->capacity < RANGE_MAX_PAGES ? range->capacity : 0;

	if (more > 0 && buffers->total_capacity + more > buffers->budget &&
		!shrink_idle_ranges(buffers, err))
		return false;
	if (more == 0 || buffers->total_capacity + more > buffers->budget)
		return send_full_pages(buffers, range, err);
	resize(buffers, range, range->capacity + more);
	return true;
}

bool
pagebuffers_add_to_new_page(PageBuffers *buffers, int target, Tuple tuple,
							LoadError *err)
{
	Range *range = &buffers->ranges[target];

	range->last_started = ++buffers->nstarted;
	if (range->page == NULL)
	{
		buffers->nopen++;
		resize(buffers, range, 1);
	}
	else
	{
		page_seal(range->page);
		if (++range->nfull == range->capacity &&
			!grow_or_send(buffers, range, err))
			return false;
	}
	range->page = page_at(range, range->nfull);
	page_init(range->page);
	return page_add(range->page, tuple, range->reserve_bytes) ||
		   error_set(err, "a tuple of %zu bytes fits no page", tuple.len);
}

bool
pagebuffers_send_full(PageBuffers *buffers, LoadError *err)
{
	for (int i = 0; i < buffers->nranges; i++)
		if (!send_all_but_open_page(buffers, &buffers->ranges[i], err))
			return false;
	return true;
}

bool
pagebuffers_merge(PageBuffers *buffers, const PageBuffers *other,
				  LoadError *err)
{
	for (int target = 0; target < other->nranges; target++)
	{
		const char *page = other->ranges[target].page;

		for (int i = 0; page != NULL && i < page_count_tuples(page); i++)
			if (!pagebuffers_add(buffers, target, page_get_tuple(page, i), err))
				return false;
	}
	return true;
}

bool
pagebuffers_send_all(PageBuffers *buffers, LoadError *err)
{
	for (Range *range = buffers->ranges;
		 range < buffers->ranges + buffers->nranges; range++)
	{
		if (range->page == NULL)
			continue;
		page_seal(range->page);
		range->nfull++;
		if (!send_full_pages(buffers, range, err))
			return false;
	}
	return true;
}
