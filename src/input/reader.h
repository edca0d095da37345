/*
 * reader.h
 *	  Turn a load's files into batches of scanned rows.
 *
 * Any number of threads may call reader_next at once.  Only cutting the input
 * at row ends is serial; each caller reads, checks and scans its own chunk.
 */
#ifndef BULKFILL_READER_H
#define BULKFILL_READER_H

#include "base/memory.h"
#include "input/chunk/batch.h"

/* As much of a column's type as detection and hints need. */
typedef enum ColumnKind
{
	COLUMN_OTHER,
	COLUMN_TEXT,
	COLUMN_INTEGER,
	COLUMN_DECIMAL, /* numeric and the floats */
	COLUMN_DATE		/* date and the timestamps */
} ColumnKind;

/* Columns are numbered by attnum - 1 throughout the client. */
typedef struct InputColumn
{
	const char *name;	  /* in the database's encoding */
	const char *sql_name; /* as an option would name it */
	ColumnKind kind;
	bool never_empty; /* its type is known to refuse an empty string */
	bool not_null;
	bool loadable; /* neither dropped nor generated */
	bool has_default;
	bool force_null;
	bool force_not_null;
} InputColumn;

typedef enum ConvertResult
{
	CONVERT_OK,
	CONVERT_INVALID, /* the bytes are to blame; the error says how */
	CONVERT_FAILED	 /* no verdict could be had */
} ConvertResult;

/*
 * Append bytes, which are in the named encoding, to out in the database's
 * encoding, exactly as the server converts (or, if the two are the same,
 * verifies) them.  Callable from any thread, and as slow as a round trip.
 */
typedef ConvertResult (*ConvertFunction)(void *arg, const char *encoding,
										 const char *bytes, size_t len,
										 Buffer *out, LoadError *err);

/* All that this points to must outlive the reader. */
typedef struct ReaderOptions
{
	int nfiles;
	const char *const *files; /* "-" is standard input */
	Dialect dialect;

	int ncolumns;
	const InputColumn *columns;

	/* --columns: a column, or -1, for each field; NULL if not given. */
	int nlisted;
	const int *listed;

	/* The server's canonical names; the input's may be UTF16LE or UTF16BE. */
	const char *input_encoding;
	const char *database_encoding;
	ConvertFunction convert;
	void *convert_arg;

	int server_version; /* as PQserverVersion gives it */
	DateOrder date_order;
	bool date_order_given;

	size_t max_row_bytes; /* --max-row-size; 0 for the defaults */
	size_t chunk_bytes;	  /* 0 for the default */

	/*
	 * Hand batches out in input order.  Otherwise, threads that call at the
	 * same time may be given different files, to decompress side by side.
	 */
	bool ordered;

	/* Told what detection found, and of likely accidents; from any thread. */
	void (*notice)(bool warning, const char *message);
} ReaderOptions;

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

extern const Source *reader_first_source(const Reader *reader);

/* Might a later file's header name other columns than the first one's? */
extern bool reader_columns_may_vary(const Reader *reader);

/* The files' total size, or -1 if one of them has none. */
extern int64_t reader_total_bytes(const Reader *reader);

/*
 * About how many bytes of rows there are, once decompressed, or -1 if that
 * cannot be told.  A pipe that ended within detection's sample has an answer.
 */
extern int64_t reader_expected_bytes(const Reader *reader);

/* Change ReaderOptions.ordered, before the first reader_next. */
extern void reader_set_ordered(Reader *reader, bool ordered);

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
