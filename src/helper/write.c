/*
 * write.c
 *	  bulkfill.write_range: check a client's pages, number them and store them.
 *
 * Runs in any number of sessions at once.  None opens the relation: it could
 * queue behind a session that waits for the leader, in a deadlock that the
 * server cannot see.  Where the leader's lock keeps all other writers away, the
 * load numbers its blocks itself.  Otherwise the table is "contested", and they
 * are taken under its extension lock, as INSERT takes its own.
 */
#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "storage/lock.h"

#include "helper/btree/gather.h"
#include "helper/core/message.h"
#include "helper/core/shared.h"
#include "helper/core/stamp.h"
#include "walgen/fault.h"
#include "walgen/images.h"
#include "walgen/range.h"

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
	StringInfoData pages = message_decompress(frame, "range of pages");

	return (Pages){pages.data, pages.len};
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
 * Enter the fence, and reserve npages blocks at the end of a contested target.
 * The extension lock comes first, because a wait within the fence could be
 * neither cancelled nor outlasted by the leader.
 */
static BlockRun
reserve_contested_blocks(SharedLoad *shared, SharedTarget *target, int npages)
{
	LOCKTAG tag;
	BlockRun run;

	SET_LOCKTAG_RELATION_EXTEND(tag, MyDatabaseId, target->relid);
	(void) LockAcquire(&tag, ExclusiveLock, false, false);
	shared_enter(shared);
	run = segment_reserve_at_end(&target->storage, npages);
	LockRelease(&tag, ExclusiveLock, false);
	return run;
}

/*
 * Stamp pages as the leader's, for a run's blocks.  Returns their tuples'
 * count.
 */
static int64
stamp_run(const SharedLoad *shared, BlockRun run, char *pages)
{
	Stamp stamp = {shared->xid, shared->cid, shared->frozen};
	int64 ntuples = 0;

	for (int i = 0; i < run.npages; i++)
		ntuples +=
			stamp_page(pages + (size_t) i * BLCKSZ, run.first + i, &stamp);
	return ntuples;
}

/*
 * Append stamped pages to their run, and return how many were stored.  A block
 * that another session has taken is passed over, which moves the pages after it
 * up by one, and leaves the last of them without a place.
 */
static int
append_around_others(const SharedLoad *shared, BlockRun run, char *pages)
{
	int done = 0;

	for (;;)
	{
		int stored = range_append(run, pages + (size_t) done * BLCKSZ,
								  shared->contested);

		done += stored;
		run.first += stored + 1;
		run.npages -= stored + 1;
		if (run.npages <= 0)
			return done;
		(void) stamp_run(shared, run, pages + (size_t) done * BLCKSZ);
	}
}

/*
 * Reserve blocks for checked pages, store as many as can be, and count those
 * for bulkfill.finish.  Returns that count.
 *
 * Disk space is taken with the block numbers, before anything is logged.  A
 * full disk is then an error here, and never a record that cannot be replayed.
 */
static int
store_pages(SharedLoad *shared, SharedTarget *target, char *pages, int npages)
{
	BlockRun run = shared->contested
					   ? reserve_contested_blocks(shared, target, npages)
					   : shared_reserve(shared, target, npages);
	int64 ntuples;
	int stored = npages;

	pg_atomic_fetch_add_u64(&target->nbegun, npages);
	fault_point("reserved");
	ntuples = stamp_run(shared, run, pages);
	if (shared->new_storage)
		range_write_new(run, pages);
	else
		stored = append_around_others(shared, run, pages);

	for (int i = stored; i < npages; i++)
		ntuples -= PageGetMaxOffsetNumber(pages + (size_t) i * BLCKSZ);
	pg_atomic_fetch_sub_u64(&target->nbegun, npages - stored);
	pg_atomic_fetch_add_u64(&target->npages, stored);
	pg_atomic_fetch_add_u64(&target->ntuples, ntuples);
	shared_leave(shared);
	return stored;
}

/* Return a target that may take ranges, or raise an error. */
static SharedTarget *
find_target(SharedLoad *shared, int number)
{
	if (number < 0 || number >= shared->ntargets)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the load has no target %d", number));
	if (!TransactionIdIsValid(shared->xid) ||
		pg_atomic_read_u32(&shared->targets[number].claimed) == 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("target %d is not claimed, or takes no pages", number));
	pg_read_barrier();
	return &shared->targets[number];
}

PG_FUNCTION_INFO_V1(bulkfill_write_range);

/* Store one range of pages in a target of the load that the token names. */
Datum
bulkfill_write_range(PG_FUNCTION_ARGS)
{
	dsm_segment *attached;
	SharedLoad *shared = shared_attach(PG_GETARG_BYTEA_PP(0), &attached);
	SharedTarget *target = find_target(shared, PG_GETARG_INT32(1));
	Pages pages = PG_GETARG_BOOL(3) ? decompress_pages(PG_GETARG_BYTEA_P(2))
									: unpad_pages(PG_GETARG_BYTEA_P(2));
	int npages = (int) (pages.len / BLCKSZ);

	check_pages(pages, target->natts);
	for (int done = 0; done < npages;)
	{
		CHECK_FOR_INTERRUPTS();
		done += store_pages(shared, target, pages.data + (size_t) done * BLCKSZ,
							npages - done);
	}
	pg_atomic_fetch_add_u64(&shared->logging_us, images_take_time());
	gather_pages(shared, PG_GETARG_INT32(1), pages.data, npages);
	if (!shared->new_storage && target->storage.wal == WAL_PAGE_IMAGES)
		policy_wake_wal_writer();
	shared_detach(attached);
	message_keep_freed_memory();
	PG_RETURN_VOID();
}
