/*
 * images.c
 *	  Log images of whole pages, compressed for as long as that pays.
 *
 * The server takes the method from wal_compression, which is the leader's to
 * choose.  So a writer changes that variable for the length of one call.
 */
#include "postgres.h"

#include "walgen/images.h"

#include "access/xloginsert.h"
#include "catalog/pg_control.h"
#include "executor/instrument.h"
#include "storage/bufmgr.h"

#include "base/protocol.h"
#include "walgen/fault.h"

#define TRIAL_PAGES 4

/* Compression is to save at least one part in so many. */
#define MIN_SAVING 8

/* The state of the session before a call. */
typedef struct Before
{
	int compression;
	uint64 wal_bytes;
	instr_time time;
} Before;

static int64 logging_us = 0;

Imaging
images_begin(const Storage *storage)
{
	return (Imaging){storage->compression,
					 storage->wal == WAL_PAGE_IMAGES &&
						 storage->compression != WAL_COMPRESSION_NONE};
}

int
images_limit(const Imaging *imaging, int npages)
{
	return imaging->on_trial ? Min(npages, TRIAL_PAGES) : npages;
}

/* Switch to the range's method of compression. */
static Before
enter(const Imaging *imaging)
{
	Before before = {.compression = wal_compression,
					 .wal_bytes = pgWalUsage.wal_bytes};

	INSTR_TIME_SET_CURRENT(before.time);
	wal_compression = imaging->compression;
	return before;
}

/* Switch back after so many pages, and judge them if they were the trial. */
static void
leave(Imaging *imaging, const Before *before, int npages)
{
	uint64 nbytes = pgWalUsage.wal_bytes - before->wal_bytes;
	instr_time spent;

	wal_compression = before->compression;
	INSTR_TIME_SET_CURRENT(spent);
	INSTR_TIME_SUBTRACT(spent, before->time);
	logging_us += (int64) INSTR_TIME_GET_MICROSEC(spent);
	if (imaging->on_trial &&
		nbytes > (uint64) npages * (BLCKSZ - BLCKSZ / MIN_SAVING))
		imaging->compression = WAL_COMPRESSION_NONE;
	imaging->on_trial = false;
}

/* Call log_newpages(), and put wal_compression back if that fails. */
static void
log_or_restore(const BlockRun *run, BlockNumber *blknos, Page *pages,
			   const Before *before)
{
	PG_TRY();
	{
		RelFileLocator locator = run->storage->locator;

		fault_point("imaging");

		/* A map page has no free space between pd_lower and pd_upper. */
		log_newpages(&locator, run->fork, run->npages, blknos, pages,
					 run->fork == MAIN_FORKNUM);
	}
	PG_CATCH();
	{
		wal_compression = before->compression;
		PG_RE_THROW();
	}
	PG_END_TRY();
}

void
images_log_pages(Imaging *imaging, BlockRun run, char *pages)
{
	BlockNumber blknos[RANGE_MAX_PAGES];
	Page pointers[RANGE_MAX_PAGES];
	Before before = enter(imaging);

	for (int i = 0; i < run.npages; i++)
	{
		blknos[i] = run.first + i;
		pointers[i] = pages + (size_t) i * BLCKSZ;
	}
	log_or_restore(&run, blknos, pointers, &before);
	leave(imaging, &before, run.npages);
}

/* The record must agree with that of log_newpage_range(). */
void
images_log_buffers(Imaging *imaging, const Buffer *buffers, int nbuffers)
{
	Before before = enter(imaging);
	XLogRecPtr lsn;

	XLogBeginInsert();
	for (int i = 0; i < nbuffers; i++)
		XLogRegisterBuffer(i, buffers[i], REGBUF_FORCE_IMAGE | REGBUF_STANDARD);
	lsn = XLogInsert(RM_XLOG_ID, XLOG_FPI);
	for (int i = 0; i < nbuffers; i++)
		PageSetLSN(BufferGetPage(buffers[i]), lsn);
	leave(imaging, &before, nbuffers);
}

int64
images_take_time(void)
{
	int64 spent = logging_us;

	logging_us = 0;
	return spent;
}
