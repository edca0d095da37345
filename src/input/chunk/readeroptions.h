/*
 * readeroptions.h
 *	  What the reader is told of the files, the table and the server.
 */
#ifndef BULKFILL_READEROPTIONS_H
#define BULKFILL_READEROPTIONS_H

#include "base/error.h"
#include "base/field.h"
#include "base/memory.h"
#include "input/chunk/dialect.h"
#include "input/io/members.h"
#include "input/io/tape.h"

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
 * A column's type, with domains looked through, for formats whose values have
 * types of their own.  Where several would hold a new column's values, the
 * first is chosen; see typing.h.
 */
typedef enum ValueType
{
	TYPE_OTHER,
	TYPE_BOOL,
	TYPE_INT2,
	TYPE_INT4,
	TYPE_INT8,
	TYPE_FLOAT4,
	TYPE_FLOAT8,
	TYPE_NUMERIC,
	TYPE_DATE,
	TYPE_TIME,
	TYPE_TIMETZ,
	TYPE_TIMESTAMP,
	TYPE_TIMESTAMPTZ,
	TYPE_INTERVAL,
	TYPE_UUID,
	TYPE_BYTEA,
	TYPE_JSONB,
	TYPE_JSON,
	TYPE_TEXT, /* varchar and char too */
	TYPE_ENUM,
	TYPE_ARRAY,
	NUM_VALUE_TYPES
} ValueType;

static inline bool
type_is_json(ValueType type)
{
	return type == TYPE_JSON || type == TYPE_JSONB;
}

/* How a column's values are written, as --as says. */
typedef enum Notation
{
	NOTATION_USUAL,
	NOTATION_AMOUNT,
	NOTATION_EPOCH,
	NOTATION_EPOCH_MS,
	NOTATION_MICROSECONDS, /* and any finer digits are not wanted */
	NOTATION_PATTERN
} Notation;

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
	bool is_set;	 /* by --set, and so by no field */
	bool is_guessed; /* by --create, from a sample, so each value is checked */

	ValueType type;
	ValueType element; /* of an array */
	Notation notation;
	const char *pattern; /* of to_timestamp, in the client encoding */
	const char *label;	 /* for --create; see labels.h */
} InputColumn;

/* Can one of the input's own fields be for this column? */
static inline bool
column_takes_field(const InputColumn *column)
{
	return column->loadable && !column->is_set;
}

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
 * Have to_timestamp read some values in UTC, and store each result in
 * microseconds since 1970.  If one is invalid, there are no results.  Callable
 * as a ConvertFunction is.
 */
typedef ConvertResult (*TimeFunction)(void *arg, const char *pattern,
									  const View *values, size_t count,
									  int64_t *times, LoadError *err);

/*
 * Append the value that --set gives a column for one file, or set *is_null.
 * Callable likewise.
 */
typedef bool (*SetFunction)(void *arg, int column, const char *file,
							ValueForm form, Buffer *out, bool *is_null,
							LoadError *err);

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
		*program;	  /* or NULL; its output is read in the one file's place */
	Members *members; /* NULL if no file is to be taken for an archive */
	Tape *tapes;	  /* by file, for pipes that are read twice; or NULL */
	Dialect dialect;

	int ncolumns;
	const InputColumn *columns;

	/* With stamps, all files that have rows must give the same columns. */
	Stamping stamping;

	/* --columns: a column, or -1, for each field; NULL if not given. */
	int nlisted;
	const int *listed;

	/*
	 * With --create, the input is read twice: first without any columns, to
	 * find them.  --columns then gives labels, with NULL for "-".
	 */
	bool creates;
	bool finds_columns;
	int nlabels;
	const char *const *labels;
	bool forces_nulls; /* --force-null or --force-not-null was given */

	/* The server's canonical names; the input's may be UTF16LE or UTF16BE. */
	const char *input_encoding;
	const char *database_encoding;
	bool input_encoding_given;
	bool client_encoding_differs; /* from the database's */

	ConvertFunction convert;
	TimeFunction read_times;
	SetFunction evaluate;
	void *server; /* the argument of those three */

	int server_version; /* as PQserverVersion gives it */
	DateOrder date_order;
	bool date_order_given;

	size_t max_row_bytes; /* --max-row-size; 0 for the defaults */
	size_t chunk_bytes;	  /* 0 for the default */
	int nthreads;		  /* that a library may use */
	bool skips_rows;	  /* --max-errors */
	bool keeps_rows;	  /* the text of a bad row will be asked for */

	/*
	 * Hand batches out in input order.  Otherwise, threads that call at the
	 * same time may be given different files, to decompress side by side.
	 */
	bool ordered;

	/* Told what detection found, and of likely accidents; from any thread. */
	void (*notice)(bool warning, const char *message);
} ReaderOptions;

#endif
