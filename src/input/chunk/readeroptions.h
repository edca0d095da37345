/*
 * readeroptions.h
 *	  What the reader is told of the files, the table and the server.
 */
#ifndef BULKFILL_READEROPTIONS_H
#define BULKFILL_READEROPTIONS_H

#include "base/error.h"
#include "base/memory.h"
#include "input/chunk/dialect.h"

/* As much of a column's type as detection and hints need. */
typedef enum ColumnKind
{
	COLUMN_OTHER,
	COLUMN_TEXT,
	COLUMN_INTEGER,
	COLUMN_DECIMAL, /* numeric and the floats */
	COLUMN_DATE		/* date and the timestamps */
} ColumnKind;

/*
 * What the reader knows of one of the table's columns.  Columns are numbered
 * by attnum - 1 throughout the client.
 */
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

/* The outcome of converting or verifying some text. */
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

/*
 * What the reader can add to each row, as if the file had it in further fields
 * for further columns.  Rows that are staged for a merge bear these, so that
 * one that is skipped later can be reported as any other.
 */
typedef enum Stamp
{
	STAMP_PLACE,   /* a bigint; see PLACE_LINE_BITS */
	STAMP_TEXT,	   /* a bytea: the row in the database's encoding */
	STAMP_WRITTEN, /* a bytea: the row in the file's */
	NUM_STAMPS
} Stamp;

/* A place has the line in this many low bits, and its file's number above. */
#define PLACE_LINE_BITS 40

/* Which stamps the rows get.  A zeroed Stamping gives none. */
typedef struct Stamping
{
	int count;
	Stamp stamps[NUM_STAMPS]; /* in the order of their columns */
	int first_file;			  /* the number that places give the first file */
} Stamping;

/* The reader's settings.  All that they point to must outlive the reader. */
typedef struct ReaderOptions
{
	int nfiles;
	const char *const *files; /* "-" is standard input */
	const char
		*program; /* or NULL; its output is read in the one file's place */
	Dialect dialect;

	int ncolumns;
	const InputColumn *columns;

	/* With stamps, all files that have rows must give the same columns. */
	Stamping stamping;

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

#endif
