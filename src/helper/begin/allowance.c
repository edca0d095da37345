/*
 * allowance.c
 *	  Decide how many of an append's rows the leader inserts.
 *
 * Pages always go to the table's end, and the last of each load is part full.
 * A table that takes many small loads, or is loaded and pruned in turn, would
 * then grow without bound.  Inserted rows fill its gaps instead, as COPY's do.
 */
#include "postgres.h"

#include "helper/begin/allowance.h"

#include "access/table.h"
#include "storage/bufmgr.h"
#include "storage/freespace.h"

#include "base/protocol.h"

/*
 * A load is small if it would fill one range, and a few pages more for each
 * leaf, up to a limit.
 */
#define SMALL_PAGES_PER_LEAF 4
#define MAX_SMALL_PAGES 1024

/* Free space is worth the slower way once it is one part in so many. */
#define FREE_SHARE 8

/* How many pages are looked up in the free space maps: in all, and in each. */
#define TOTAL_SAMPLES 8192
#define MIN_SAMPLES 16
#define MAX_SAMPLES 512

/*
 * Estimate how many pages' worth of room a table has for new rows, from a
 * sample of its free space map.  A page that is mostly full does not count,
 * since the rows may be too long for it.  Returns 0 if there is little.
 */
static double
estimate_free_pages(Relation rel, BlockNumber nsamples)
{
	BlockNumber nblocks = RelationGetNumberOfBlocks(rel);
	int reserve = RelationGetTargetPageFreeSpace(rel, HEAP_DEFAULT_FILLFACTOR);
	double share = 0;

	nsamples = Min(nsamples, nblocks);
	for (uint64 i = 0; i < nsamples; i++)
	{
		int room = (int) GetRecordedFreeSpace(
					   rel, (BlockNumber) (i * nblocks / nsamples)) -
				   reserve;

		if (room >= BLCKSZ / FREE_SHARE)
			share += (double) room / BLCKSZ / nsamples;
	}
	return share * FREE_SHARE >= 1 ? share * nblocks : 0;
}

/* Add up the room in the load's targets. */
static double
count_free_pages(const Load *load)
{
	double total = 0;

	for (int i = 0; i < load->ntargets; i++)
	{
		Relation rel = table_open(load->targets[i].relid, NoLock);

		total += estimate_free_pages(
			rel,
			Max(MIN_SAMPLES, Min(MAX_SAMPLES, TOTAL_SAMPLES / load->ntargets)));
		table_close(rel, NoLock);
	}
	return total;
}

const char *
allowance_settle(Load *load, int32 expected_kb)
{
	int small = (int) Min(MAX_SMALL_PAGES,
						  RANGE_MAX_PAGES + SMALL_PAGES_PER_LEAF *
												((int64) load->nleaves - 1));
	double free_pages;

	if (expected_kb >= 0 && expected_kb <= small * (BLCKSZ / 1024))
	{
		load->insert_pages = INSERT_ALL;
		return "the input is small";
	}
	free_pages = count_free_pages(load);
	if (free_pages > small)
	{
		load->insert_pages = (int) Min(free_pages, PG_INT32_MAX / 2);
		return "it has much free space";
	}

	/*
	 * An input of unknown size is taken for small, until it proves not to be.
	 */
	load->insert_pages = expected_kb < 0 ? small : 0;
	return NULL;
}
