/*
 * range.c
 *	  Log and store finished pages, in blocks that have been reserved.
 */
#include "postgres.h"

#include "walgen/range.h"

#include "access/xloginsert.h"
#include "catalog/pg_control.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/proc.h"
#include "utils/memutils.h"

#include "base/protocol.h"
#include "walgen/checksum.h"
#include "walgen/fault.h"

/* Log an image of each page of a run, and set the pages' LSNs. */
static void
log_new_pages(BlockRun run, char *pages)
{
	RelFileLocator locator = run.storage->locator;
	BlockNumber blknos[RANGE_MAX_PAGES];
	Page pointers[RANGE_MAX_PAGES];

	for (int i = 0; i < run.npages; i++)
	{
		blknos[i] = run.first + i;
		pointers[i] = pages + (size_t) i * BLCKSZ;
	}

	/* A map page has no free space between pd_lower and pd_upper to omit. */
	log_newpages(&locator, run.fork, run.npages, blknos, pointers,
				 run.fork == MAIN_FORKNUM);
}

/* Checksum a run's pages, write them to their files, and ask for a sync. */
static void
store_new_pages(BlockRun run, char *pages)
{
	for (int i = 0; i < run.npages; i++)
		checksum_set(pages + (size_t) i * BLCKSZ, run.first + i);
	segment_write(run, pages);
	fault_point("written");
	segment_request_sync(run);
	fault_point("sync-requested");
}

/*
 * The WAL need not be flushed before the pages are written.  Until the leader
 * commits, which flushes it, a crash leaves a file that nothing refers to.
 *
 * A checkpoint that starts after the images are logged puts them out of
 * recovery's reach, so it must sync the file.  It cannot know of the file
 * before our request, and so is made to wait for that.
 */
void
range_write_new(BlockRun run, char *pages)
{
	Assert(run.npages <= RANGE_MAX_PAGES);

	if (run.storage->wal != WAL_PAGE_IMAGES)
	{
		store_new_pages(run, pages);
		return;
	}
	if (!fault_omits("interlock"))
		MyProc->delayChkptFlags |= DELAY_CHKPT_START;
	PG_TRY();
	{
		log_new_pages(run, pages);
		fault_point("logged");
		store_new_pages(run, pages);
	}
	PG_FINALLY();
	{
		MyProc->delayChkptFlags &= ~DELAY_CHKPT_START;
	}
	PG_END_TRY();
}

/*
 * Return the ring of shared buffers that appends use.  It is kept for the
 * session, so that a load recycles its own few buffers.
 */
static BufferAccessStrategy
get_ring(void)
{
	static BufferAccessStrategy ring = NULL;

	if (ring == NULL)
	{
		MemoryContext old = MemoryContextSwitchTo(TopMemoryContext);

		ring = GetAccessStrategy(BAS_BULKWRITE);
		MemoryContextSwitchTo(old);
	}
	return ring;
}

/*
 * Log images of locked, dirty buffers in one record, and set their LSNs.  The
 * record must agree with that of log_newpage_range().
 */
static void
log_buffers(const Buffer *buffers, int nbuffers)
{
	XLogRecPtr lsn;

	XLogBeginInsert();
	for (int i = 0; i < nbuffers; i++)
		XLogRegisterBuffer(i, buffers[i], REGBUF_FORCE_IMAGE | REGBUF_STANDARD);
	lsn = XLogInsert(RM_XLOG_ID, XLOG_FPI);
	for (int i = 0; i < nbuffers; i++)
		PageSetLSN(BufferGetPage(buffers[i]), lsn);
}

/*
 * Copy pages into shared buffers, no more than one WAL record takes.  This
 * follows the server's usual protocol: lock the buffers, then change, dirty
 * and log them in one critical section.
 */
static void
append_group(const Storage *storage, BlockNumber first, const char *pages,
			 int npages)
{
	Buffer buffers[XLR_MAX_BLOCK_ID];

	for (int i = 0; i < npages; i++)
		buffers[i] = ReadBufferWithoutRelcache(
			storage->locator, MAIN_FORKNUM, first + i, RBM_ZERO_AND_LOCK,
			get_ring(), storage->wal != WAL_NONE);

	START_CRIT_SECTION();
	for (int i = 0; i < npages; i++)
	{
		memcpy(BufferGetPage(buffers[i]), pages + (size_t) i * BLCKSZ, BLCKSZ);
		MarkBufferDirty(buffers[i]);
	}
	if (storage->wal == WAL_PAGE_IMAGES)
		log_buffers(buffers, npages);
	END_CRIT_SECTION();

	for (int i = 0; i < npages; i++)
		UnlockReleaseBuffer(buffers[i]);
}

void
range_append(BlockRun run, const char *pages)
{
	/* Pin no more than a fair share of a small pool. */
	int group = Max(1, Min(XLR_MAX_BLOCK_ID, NBuffers / MaxBackends));

	XLogEnsureRecordSpace(XLR_MAX_BLOCK_ID - 1, 0);
	for (int done = 0; done < run.npages; done += group)
	{
		append_group(run.storage, run.first + done,
					 pages + (size_t) done * BLCKSZ,
					 Min(group, run.npages - done));
		fault_point("logged");
	}
	fault_point("written");
}
