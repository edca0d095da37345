/*
 * reader.h
 *	  Turn a load's files into batches of scanned rows.
 *
 * Any number of threads may call reader_next at once.  Only cutting the input
 * at row ends is serial; each caller reads, checks and scans its own chunk.
 */
#ifndef BULKFILL_READER_H
#define BULKFILL_READER_H

#include "input/chunk/batch.h"
#include "input/chunk/format.h"
#include "input/chunk/readeroptions.h"

typedef enum ReadResult
{
	READ_BATCH,
	READ_END,
	READ_ERROR /* batch->position says where; --max-errors cannot excuse it */
} ReadResult;

typedef struct Reader Reader;

/*
 * Check that every file can be read, and settle the first one's dialect.
 * Options that contradict each other give OUTCOME_USAGE.
 */
extern Reader *reader_create(const ReaderOptions *options, LoadError *err);
extern void reader_free(Reader *reader);

/*
 * Make a reader that gives the same rows from the start, in order and without
 * notices.  Returns NULL if the input cannot be read again.
 */
extern Reader *reader_create_again(const Reader *reader);

/*
 * Return the first file's source, which reader_create has settled.  If rows are
 * stamped, files without any are passed over.
 */
extern const Source *reader_first_source(const Reader *reader);

/* Return the source of a file that has been read. */
extern const Source *reader_get_source(const Reader *reader, int index);

/* Return the index of the source with this very name, as an error has it. */
extern int reader_find_source(const Reader *reader, const char *name);

/* Might a later file's header name other columns than the first one's? */
extern bool reader_columns_may_vary(const Reader *reader);

/* Is some of the input from a pipe or a program, and so read only once? */
extern bool reader_has_pipe(const Reader *reader);

/* The files' total size, or -1 if one of them has none. */
extern int64_t reader_total_bytes(const Reader *reader);

/*
 * About how many bytes of rows there are, once decompressed, or -1 if that
 * cannot be told.  A pipe that ended within detection's sample has an answer.
 */
extern int64_t reader_expected_bytes(const Reader *reader);

/* Change ReaderOptions.ordered, before the first reader_next. */
extern void reader_set_ordered(Reader *reader, bool ordered);

/*
 * Read and scan one more chunk into the caller's batch.  This may wait for a
 * pipe, or for another thread.  READ_END means that nothing is left to take.
 */
extern ReadResult reader_next(Reader *reader, RowBatch *batch, LoadError *err);

/*
 * Hand out nothing at or after position; earlier batches still come, since one
 * may hold an earlier error.  Wakes threads that wait on a pipe for a later
 * one.
 */
extern void reader_stop_at(Reader *reader, uint64_t position);

/* After the last batch, or a failure: warn of what may have been misread. */
extern void reader_report_doubts(const Reader *reader);

/* After the last batch: refuse what only the whole input could show. */
extern bool reader_finish(Reader *reader, LoadError *err);

#endif
