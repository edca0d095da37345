/*
 * range.c
 *	  Log and store finished pages, in blocks that have been reserved.
 */
#include "postgres.h"

#include "walgen/range.h"

#include "access/xloginsert.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/proc.h"
#include "utils/memutils.h"

#include "base/protocol.h"
#include "walgen/checksum.h"
#include "walgen/fault.h"
#include "walgen/images.h"

/* Log an image of each page of a run, and set the pages' LSNs. */
static void
log_new_pages(BlockRun run, char *pages)
{
	Imaging imaging = images_begin(run.storage);

	for (int done = 0; done < run.npages;)
	{
		BlockRun group = {run.storage, run.fork, run.first + done,
						  images_limit(&imaging, run.npages - done)};

		images_log_pages(&imaging, group, pages + (size_t) done * BLCKSZ);
		done += group.npages;
	}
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

BufferAccessStrategy
range_get_ring(void)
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

/* Pin the buffer of a run's block, counting from 0. */
static Buffer
read_block(BlockRun run, int number, ReadBufferMode mode)
{
	return ReadBufferWithoutRelcache(run.storage->locator, run.fork,
									 run.first + number, mode, range_get_ring(),
									 run.storage->wal != WAL_NONE);
}

/*
 * Pin and lock the buffers of a run's first blocks, as far as they are still
 * new.  Returns how many those are.
 *
 * A reserved block is anybody's until it is filled: INSERT tries a table's last
 * block, and VACUUM lists new pages as free.  Rows that were put there may have
 * left the pool again, so each block must be read.  That is done before any is
 * locked, so that nobody waits for our I/O.
 */
static int
lock_still_new(BlockRun run, Buffer *buffers)
{
	int count;

	for (int i = 0; i < run.npages; i++)
		buffers[i] = read_block(run, i, RBM_NORMAL);

	for (count = 0; count < run.npages; count++)
	{
		LockBuffer(buffers[count], BUFFER_LOCK_EXCLUSIVE);
		if (!PageIsNew(BufferGetPage(buffers[count])) &&
			!fault_omits("still-new"))
		{
			LockBuffer(buffers[count], BUFFER_LOCK_UNLOCK);
			break;
		}
	}
	for (int i = count; i < run.npages; i++)
		ReleaseBuffer(buffers[i]);
	return count;
}

/*
 * Copy pages into shared buffers, no more than one WAL record takes, and return
 * how many.  This follows the server's usual protocol: lock the buffers in
 * their order, then change, dirty and log them in one critical section.
 */
static int
append_group(Imaging *imaging, BlockRun run, const char *pages, bool contested)
{
	Buffer buffers[XLR_MAX_BLOCK_ID];
	int npages = run.npages;

	if (contested)
		npages = lock_still_new(run, buffers);
	else
		for (int i = 0; i < npages; i++)
			buffers[i] = read_block(run, i, RBM_ZERO_AND_LOCK);

	START_CRIT_SECTION();
	for (int i = 0; i < npages; i++)
	{
		memcpy(BufferGetPage(buffers[i]), pages + (size_t) i * BLCKSZ, BLCKSZ);
		MarkBufferDirty(buffers[i]);
	}
	if (npages > 0 && run.storage->wal == WAL_PAGE_IMAGES)
		images_log_buffers(imaging, buffers, npages);
	END_CRIT_SECTION();

	for (int i = 0; i < npages; i++)
		UnlockReleaseBuffer(buffers[i]);
	return npages;
}

int
range_append(BlockRun run, const char *pages, bool contested)
{
	/* Pin no more than a fair share of a small pool. */
	int most = Max(1, Min(XLR_MAX_BLOCK_ID, NBuffers / MaxBackends));
	Imaging imaging = images_begin(run.storage);
	int done = 0;

	XLogEnsureRecordSpace(XLR_MAX_BLOCK_ID - 1, 0);
	while (done < run.npages)
	{
		BlockRun group = {run.storage, run.fork, run.first + done,
						  images_limit(&imaging, Min(most, run.npages - done))};
		int stored = append_group(&imaging, group,
								  pages + (size_t) done * BLCKSZ, contested);

		done += stored;
		fault_point("logged");
		if (stored < group.npages)
			break;
	}
	fault_point("written");
	return done;
}
