/*
 * write.c
 *	  bulkfill.write_range: check a client's pages, number them and store them.
 *
 * Runs in any number of sessions at once.  None opens the relation or takes its
 * extension lock: the leader's lock keeps all other writers away.
 */
#include "postgres.h"

#include <zstd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "fmgr.h"

#include "base/protocol.h"
#include "helper/core/shared.h"
#include "helper/core/stamp.h"
#include "walgen/fault.h"
#include "walgen/range.h"

#define RANGE_MAX_BYTES ((size_t) RANGE_MAX_PAGES * BLCKSZ)

/* The pages of one range, uncompressed and aligned. */
typedef struct Pages
{
	char *data;
	size_t len;
} Pages;

/* Refuse a range; "problem" is a sentence for the error's detail. */
static void
report_malformed(const char *problem)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("malformed range of pages"), errdetail("%s", problem));
}

/* Unpack a compressed range, which is one zstd frame, into new memory. */
static Pages
decompress_pages(const bytea *frame)
{
	Pages pages = {.data = palloc(RANGE_MAX_BYTES)};

	pages.len = ZSTD_decompress(pages.data, RANGE_MAX_BYTES, VARDATA(frame),
								VARSIZE(frame) - VARHDRSZ);
	if (ZSTD_isError(pages.len))
		report_malformed(psprintf("Decompression failed: %s.",
								  ZSTD_getErrorName(pages.len)));
	return pages;
}

/*
 * Find the pages of an uncompressed range, behind its padding.  They are
 * copied only if they are not aligned.
 *
 * The pages are stamped where they lie, to save a copy.  A value this long
 * cannot be in a shared buffer, and stamping it twice does no harm.
 */
static Pages
unpad_pages(bytea *padded)
{
	Pages pages = {.data = VARDATA(padded) + RANGE_PAD_BYTES};

	if (VARSIZE(padded) > VARHDRSZ + RANGE_PAD_BYTES)
		pages.len = VARSIZE(padded) - VARHDRSZ - RANGE_PAD_BYTES;
	if ((uintptr_t) pages.data % MAXIMUM_ALIGNOF != 0)
		pages.data = memcpy(palloc(pages.len), pages.data, pages.len);
	return pages;
}

/* Raise an error unless the range consists of whole, well-formed pages. */
static void
check_pages(Pages pages, int natts)
{
	if (pages.len == 0 || pages.len > RANGE_MAX_BYTES ||
		pages.len % BLCKSZ != 0)
		report_malformed(
			psprintf("A range must be 1 to %d whole pages.", RANGE_MAX_PAGES));

	for (size_t offset = 0; offset < pages.len; offset += BLCKSZ)
	{
		const char *problem = stamp_check_page(pages.data + offset, natts);

		if (problem != NULL)
			report_malformed(problem);
	}
}

/*
 * Claim the target's next npages blocks, and extend its files to hold them.
 *
 * Disk space is taken with the block numbers, before anything is logged.  A
 * full disk is then an error here, and never a record that cannot be replayed.
 */
static BlockRun
reserve_blocks(SharedTarget *target, int npages)
{
	BlockRun run = {&target->storage, MAIN_FORKNUM, 0, npages};

	LWLockAcquire(&target->reserve_lock, LW_EXCLUSIVE);
	run.first = target->next_block;
	if (run.first > MaxBlockNumber - npages)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("cannot extend a relation beyond %u blocks",
					   MaxBlockNumber));
	segment_reserve(run);
	target->next_block += npages;
	LWLockRelease(&target->reserve_lock);
	return run;
}

/*
 * Give checked pages their blocks, stamp them as the leader's, store them, and
 * count them for bulkfill.finish.  The caller must hold the fence.
 */
static void
store_pages(const SharedLoad *shared, SharedTarget *target, Pages pages)
{
	Stamp stamp = {shared->xid, shared->cid, shared->frozen};
	BlockRun run = reserve_blocks(target, (int) (pages.len / BLCKSZ));
	int64 ntuples = 0;

	/*
	 * Even if this range is never written, the files' new lengths must last: a
	 * short segment would hide the rows that are later put in the next.
	 */
	if (!shared->new_storage)
		segment_request_sync(run);
	fault_point("reserved");

	for (int i = 0; i < run.npages; i++)
		ntuples +=
			stamp_page(pages.data + (size_t) i * BLCKSZ, run.first + i, &stamp);

	if (shared->new_storage)
		range_write_new(run, pages.data);
	else
		range_append(run, pages.data);

	pg_atomic_fetch_add_u64(&target->npages, run.npages);
	pg_atomic_fetch_add_u64(&target->ntuples, ntuples);
}

/*
 * Tell malloc, once per session, to keep a few ranges' worth of freed memory.
 *
 * Each call's message and argument are allocated anew.  glibc would return
 * them to the kernel every time, and faulting them back in costs more than all
 * our other work.
 */
static void
keep_freed_memory(void)
{
#ifdef __GLIBC__
	static bool done = false;

	if (!done)
	{
		mallopt(M_MMAP_THRESHOLD, 4 * RANGE_MAX_BYTES);
		mallopt(M_TRIM_THRESHOLD, 16 * RANGE_MAX_BYTES);
	}
	done = true;
#endif
}

PG_FUNCTION_INFO_V1(bulkfill_write_range);

/* Store one range of pages in a target of the load that the token names. */
Datum
bulkfill_write_range(PG_FUNCTION_ARGS)
{
	dsm_segment *attached;
	SharedLoad *shared = shared_attach(PG_GETARG_BYTEA_PP(0), &attached);
	int number = PG_GETARG_INT32(1);
	Pages pages = PG_GETARG_BOOL(3) ? decompress_pages(PG_GETARG_BYTEA_P(2))
									: unpad_pages(PG_GETARG_BYTEA_P(2));

	if (number < 0 || number >= shared->ntargets)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the load has no target %d", number));
	check_pages(pages, shared->targets[number].natts);

	shared_enter(shared);
	store_pages(shared, &shared->targets[number], pages);
	shared_leave(shared);

	shared_detach(attached);
	keep_freed_memory();
	PG_RETURN_VOID();
}
