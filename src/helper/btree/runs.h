/*
 * runs.h
 *	  Sequences of index tuples, in temporary files that a load's writers share.
 *
 * A run is cut into blocks of RUN_BLOCK_BYTES, of which the last may be short.
 * Each starts with a tuple, so a sorted run can be searched.  The files are
 * deleted when the load's shared memory is.
 */
#ifndef BULKFILL_RUNS_H
#define BULKFILL_RUNS_H

#include "helper/btree/tree.h"

#define RUN_BLOCK_BYTES 8192

/* The most blocks that are read or written at once. */
#define RUN_BUFFER_BLOCKS 16

/* No B-tree takes a longer entry; pivots may add a TID to this. */
#define MAX_ENTRY_BYTES COMPAT_BTREE_MAX_ITEM_BYTES

/* Where a run lies, and whose it is. */
typedef struct Run
{
	int tree;
	uint32 file;
	off_t start;
	off_t len;
	uint64 ntuples;
} Run;

static inline int64
run_count_blocks(const Run *run)
{
	return (run->len + RUN_BLOCK_BYTES - 1) / RUN_BLOCK_BYTES;
}

/* Copy a tuple.  Most are so short that a call of memcpy would cost more. */
static inline void
runs_copy_tuple(void *to, const IndexTupleData *tuple)
{
	const char *from = (const char *) tuple;
	Size len = IndexTupleSize(tuple);

	if (len < 16 || len > 32)
		memcpy(to, from, len);
	else
	{
		memcpy(to, from, 16);
		memcpy((char *) to + len - 16, from + len - 16, 16);
	}
}

/* Writes one new file, a run at a time. */
typedef struct RunWriter RunWriter;

extern RunWriter *runwriter_create(SharedLoad *shared);

/* Add a tuple to the current run. */
extern void runwriter_add(RunWriter *writer, IndexTuple tuple);

/* End the current run, which may be read once the writer is closed. */
extern Run runwriter_end_run(RunWriter *writer, int tree);

/* End the file with a list of runs, for runs_list, and free the writer. */
extern void runwriter_close(RunWriter *writer, const Run *runs, int nruns);

/* Append the Runs that a file lists to "out". */
extern void runs_list(SharedLoad *shared, uint32 file, StringInfo out);

/* Delete the file that holds a run. */
extern void runs_delete_file(SharedLoad *shared, const Run *run);

/* Reads one run. */
typedef struct RunReader RunReader;

/* Open a run at its start, with a buffer of so many blocks. */
extern RunReader *runreader_open(SharedLoad *shared, const Run *run,
								 int nblocks);
extern void runreader_close(RunReader *reader);

/* Move to the start of one of the run's blocks, and read only that. */
extern void runreader_seek(RunReader *reader, int64 block);

/* Return the next tuple, which lasts until the next call, or NULL. */
extern IndexTuple runreader_next(RunReader *reader);

#endif
