/*
 * segment.c
 *	  Runs of blocks in a relation's segment files, without the storage manager.
 *
 * md.c writes a block at a time, and assumes that one backend extends a
 * relation at a time.  Files are open only for the call, so none outlives the
 * fence (see helper/core/shared.h).
 */
#include "postgres.h"

#include "walgen/segment.h"

#include <fcntl.h>
#include <unistd.h>

#include "storage/fd.h"
#include "utils/guc.h"
#include "utils/wait_event.h"

#include "walgen/fault.h"

/* The part of a run that lies in one segment. */
typedef struct Piece
{
	BlockNumber segno;
	off_t offset;
	size_t len;
	char *path;
	int fd;
} Piece;

/* Cut the first piece off a run.  False if nothing is left. */
static bool
take_piece(BlockRun *run, Piece *piece)
{
	BlockNumber within = run->first % RELSEG_SIZE;
	int npages = (int) Min((BlockNumber) run->npages, RELSEG_SIZE - within);

	piece->segno = run->first / RELSEG_SIZE;
	piece->offset = (off_t) within * BLCKSZ;
	piece->len = (size_t) npages * BLCKSZ;
	run->first += npages;
	run->npages -= npages;
	return npages > 0;
}

/*
 * Open the segment file that holds a piece, and set the piece's path and fd.
 * The file's name must agree with _mdfd_segpath().
 */
static void
open_piece(const BlockRun *run, Piece *piece, int flags)
{
	piece->path = compat_fork_path(run->storage->locator, run->storage->backend,
								   run->fork);
	if (piece->segno > 0)
		piece->path = psprintf("%s.%u", piece->path, piece->segno);
	piece->fd = OpenTransientFile(piece->path, O_RDWR | PG_BINARY | flags);
	if (piece->fd < 0)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not open file \"%s\": %m", piece->path));
}

/*
 * Close a piece's file.  A failure may mean that a write was lost, so it is as
 * grave as a failed fsync.
 */
static void
close_piece(const Piece *piece)
{
	if (CloseTransientFile(piece->fd) != 0)
		ereport(data_sync_elevel(ERROR), errcode_for_file_access(),
				errmsg("could not close file \"%s\": %m", piece->path));
}

/* Raise the error for a piece that could not be extended or written. */
static void
report_write_failure(const Piece *piece, const char *verb, int failure)
{
	errno = failure;
	ereport(ERROR, errcode_for_file_access(),
			errmsg("could not %s file \"%s\": %m", verb, piece->path),
			failure == ENOSPC ? errhint("Check free disk space.") : 0);
}

/* Write a whole piece, going on after short writes.  Returns an errno, or 0. */
static int
write_piece(const Piece *piece, const char *pages)
{
	size_t done = 0;

	while (done < piece->len)
	{
		ssize_t written = pwrite(piece->fd, pages + done, piece->len - done,
								 piece->offset + (off_t) done);

		if (written > 0)
			done += written;
		else if (written == 0)
			return ENOSPC;
		else if (errno != EINTR)
			return errno;
	}
	return fault_errno("write");
}

/*
 * Take a piece's disk space.  Returns an errno, or 0.
 *
 * As FileFallocate() does, this writes zeros where the file system has no
 * fallocate.  Servers that have file_extend_method may ask for that anyway.
 */
static int
allocate_piece(const Piece *piece)
{
	const char *method = GetConfigOption("file_extend_method", true, false);
	int failure = fault_errno("reserve");

	if (failure != 0)
		return failure;
	if (method == NULL || strcmp(method, "write_zeros") != 0)
	{
		do
			failure =
				posix_fallocate(piece->fd, piece->offset, (off_t) piece->len);
		while (failure == EINTR);
		if (failure != EOPNOTSUPP && failure != EINVAL)
			return failure;
	}
	return write_piece(piece, palloc0(piece->len));
}

BlockRun
segment_make_run(const Storage *storage, BlockNumber first, int npages)
{
	if (first > MaxBlockNumber - npages)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("cannot extend a relation beyond %u blocks",
					   MaxBlockNumber));
	return (BlockRun){storage, MAIN_FORKNUM, first, npages};
}

void
segment_reserve(BlockRun run)
{
	Piece piece;

	while (take_piece(&run, &piece))
	{
		int failure;

		open_piece(&run, &piece, O_CREAT);
		pgstat_report_wait_start(WAIT_EVENT_DATA_FILE_EXTEND);
		failure = allocate_piece(&piece);
		pgstat_report_wait_end();
		if (failure != 0)
			report_write_failure(&piece, "extend", failure);
		close_piece(&piece);
	}
}

/*
 * Others may put rows in a new block as soon as it exists, and a segment that
 * lost its length in a crash would hide the rows in the next.  So each
 * segment's sync is asked for before the next one is begun.
 */
BlockRun
segment_reserve_at_end(const Storage *storage, int npages)
{
	SMgrRelation files = smgropen(storage->locator, INVALID_PROC_NUMBER);
	BlockRun run =
		segment_make_run(storage, smgrnblocks(files, MAIN_FORKNUM), npages);
	BlockRun rest = run;
	Piece piece;

	for (BlockRun part = rest; take_piece(&rest, &piece); part = rest)
	{
		part.npages -= rest.npages;
		segment_reserve(part);
		segment_request_sync(part);
	}
	return run;
}

void
segment_write(BlockRun run, const char *pages)
{
	Piece piece;

	while (take_piece(&run, &piece))
	{
		int failure;

		open_piece(&run, &piece, 0);
		pgstat_report_wait_start(WAIT_EVENT_DATA_FILE_WRITE);
		failure = write_piece(&piece, pages);
		pgstat_report_wait_end();
		if (failure != 0)
			report_write_failure(&piece, "write to", failure);

		/* Start now on what the commit would otherwise wait for. */
		if (run.storage->wal == WAL_SYNCED)
			pg_flush_data(piece.fd, piece.offset, (off_t) piece.len);
		close_piece(&piece);
		pages += piece.len;
	}
}

/* Sync a piece's file now, in place of the checkpointer. */
static void
sync_piece(const BlockRun *run, Piece *piece)
{
	open_piece(run, piece, 0);
	pgstat_report_wait_start(WAIT_EVENT_DATA_FILE_SYNC);
	if (pg_fsync(piece->fd) != 0)
		ereport(data_sync_elevel(ERROR), errcode_for_file_access(),
				errmsg("could not fsync file \"%s\": %m", piece->path));
	pgstat_report_wait_end();
	close_piece(piece);
}

void
segment_request_sync(BlockRun run)
{
	Piece piece;

	/* A temporary relation does not outlive a crash, and is never synced. */
	if (run.storage->backend != INVALID_PROC_NUMBER ||
		fault_omits("sync-request"))
		return;
	while (take_piece(&run, &piece))
	{
		FileTag tag;

		/* The checkpointer hashes the whole tag, padding included. */
		memset(&tag, 0, sizeof(tag));
		tag.handler = SYNC_HANDLER_MD;
		tag.forknum = (int16) run.fork;
		tag.segno = piece.segno;
		compat_file_tag_locator(tag) = run.storage->locator;

		/* Don't wait for room: the checkpointer may be waiting for us. */
		if (fault_omits("sync-queue") ||
			!RegisterSyncRequest(&tag, SYNC_REQUEST, false))
			sync_piece(&run, &piece);
	}
}
