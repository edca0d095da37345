/*
 * vismap.c
 *	  The visibility map of new storage that holds only frozen rows.
 *
 * Setting the bits through visibilitymap_set would read every heap page back
 * and log a record for each.
 */
#include "postgres.h"

#include "walgen/vismap.h"

#include "access/visibilitymapdefs.h"

#include "walgen/range.h"

#define BLOCKS_PER_BYTE (BITS_PER_BYTE / BITS_PER_HEAPBLOCK)
#define BLOCKS_PER_PAGE \
	((BlockNumber) (BLCKSZ - MAXALIGN(SizeOfPageHeaderData)) * BLOCKS_PER_BYTE)

/*
 * Build a map page that marks its first nblocks heap blocks all-visible and
 * all-frozen.  The bits must lie where visibilitymap_set() would put them.
 */
static void
fill_page(Page page, BlockNumber nblocks)
{
	uint8 *map;

	PageInit(page, BLCKSZ, 0);
	map = (uint8 *) PageGetContents(page);
	memset(map, 0xFF, nblocks / BLOCKS_PER_BYTE);
	if (nblocks % BLOCKS_PER_BYTE != 0)
		map[nblocks / BLOCKS_PER_BYTE] =
			(1 << (nblocks % BLOCKS_PER_BYTE * BITS_PER_HEAPBLOCK)) - 1;
}

void
vismap_create(Relation rel, const Storage *storage, BlockNumber nblocks)
{
	BlockRun run = {storage, VISIBILITYMAP_FORKNUM, 0, 1};
	PGAlignedBlock page;

	for (; nblocks > 0; run.first++)
	{
		BlockNumber covered = Min(nblocks, BLOCKS_PER_PAGE);

		fill_page(page.data, covered);
		segment_reserve(run);
		range_write_new(run, page.data);
		nblocks -= covered;
	}

	/* This session may remember that there was no map. */
	RelationGetSmgr(rel)->smgr_cached_nblocks[VISIBILITYMAP_FORKNUM] =
		InvalidBlockNumber;
}
