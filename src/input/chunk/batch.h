/*
 * batch.h
 *	  The scanned rows of one chunk of input.
 *
 * A batch belongs to one thread, which reuses it for chunk after chunk.
 */
#ifndef BULKFILL_BATCH_H
#define BULKFILL_BATCH_H

#include <stddef.h>

#include "base/error.h"
#include "base/field.h"
#include "input/chunk/dialect.h"
#include "input/io/stream.h"

typedef struct Format Format;

/* What must stand around some of a file's rows, for them to be read again. */
typedef struct Frame
{
	bool is_marked; /* as UTF-8, by a byte-order mark */
	Buffer head;	/* the header as written, with its line end */
	View row_end;
	View tail;
} Frame;

/*
 * How one file is written, and which column each of its fields is for, as the
 * options and the file's start have settled it.  It lives as long as the
 * reader.
 */
typedef struct Source
{
	const char *name; /* for messages; lives as long as the process */
	int index;		  /* among the load's files, from 0 */
	const Format *format;
	Dialect dialect;
	Frame frame;

	/*
	 * Fields in each good row; a trailing delimiter does not add one.  The
	 * values of --set follow these, and then any stamps.  Only field_of_column
	 * knows of those.
	 */
	int nfields;
	const int *column_of_field; /* -1 for a field that is ignored */
	const int *field_of_column; /* -1 for a column that takes its default */
	bool asks_defaults;			/* a field may be FIELD_DEFAULT */
} Source;

/* Row.fields of a row that could not be read; see batch_row_error. */
#define ROW_BAD UINT32_MAX

/* One row of a batch: where to find its fields, and its text as written. */
typedef struct Row
{
	uint32_t fields; /* index of its first field, or ROW_BAD */
	uint32_t offset; /* of its text in the batch's data */
	uint32_t len;	 /* of its text as written, without the line end */
	uint32_t line;	 /* where it starts, counted from the batch's first_line */
} Row;

/*
 * The rows that the reader hands to a worker at one time.  Inside the input
 * modules, a batch is the public part of a Chunk; see chunk.h.
 */
typedef struct RowBatch
{
	const Source *source;

	/*
	 * The batch's place in the load: of two batches, the one earlier in the
	 * input has the lower number.  An ordered reader counts 0, 1, 2 and so on.
	 */
	uint64_t position;

	uint64_t first_line; /* from 1; the row number, in binary input */
	uint64_t file_bytes; /* its share of the file's size, for progress */
	const char *data;
	const Field *fields;
	const Row *rows; /* good and bad, without headers and dropped lines */
	uint32_t nrows;	 /* may be 0 */
	bool ascii;		 /* every field is known to be ASCII without NULs */
	bool respelt;	 /* a field was changed into a form that the server reads */
} RowBatch;

/*
 * Make an empty batch for the reader to fill, and free it after its last use.
 */
extern RowBatch *batch_create(void);
extern void batch_free(RowBatch *batch);

/*
 * Say why a ROW_BAD row is bad, and where.  Returns whether --max-errors may
 * excuse it.
 */
extern bool batch_row_error(const RowBatch *batch, uint32_t row,
							LoadError *err);

/* How far batch_written_row has come in a batch.  It starts zeroed. */
typedef struct WrittenCursor
{
	size_t converted;
	size_t written;
} WrittenCursor;

/*
 * Return a row's bytes as its file has them, without the line end.  With one
 * cursor, rows must be asked for in their order.
 */
extern View batch_written_row(const RowBatch *batch, uint32_t row,
							  WrittenCursor *cursor);

#endif
