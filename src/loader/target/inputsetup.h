/*
 * inputsetup.h
 *	  Set up the reader, with what it needs to know of the session.
 */
#ifndef BULKFILL_INPUTSETUP_H
#define BULKFILL_INPUTSETUP_H

#include "loader/target/namelist.h"
#include "pagebuild/types/encoder.h"

/* Strings are as the user typed them, and NULL if not given. */
typedef struct InputOptions
{
	Dialect dialect;
	ColumnOptions names;
	const char *encoding; /* its canonical name */
	const char *program;
	size_t max_row_bytes; /* 0 for the default */
	bool create;

	/* What follows from the load's options; see ReaderOptions. */
	int nthreads;
	bool skips_rows;
	bool keeps_rows;
} InputOptions;

/* The files for one table; "-" is standard input. */
typedef struct FileList
{
	int count; /* at least 1 */
	const char *const *paths;
	Members *members; /* in which some of the paths may be */
	Tape *tapes;	  /* one for each, if they are read twice; or NULL */
} FileList;

typedef struct Input Input;

/*
 * Return the canonical name for --encoding's value: the server's name for it,
 * UTF16LE or UTF16BE.  Returns NULL if the encoding is unknown.
 */
extern const char *input_find_encoding(const char *name);

/*
 * Create the reader for a table's files.  This also resolves the options that
 * name the table's columns, and records the result in the table.  Without a
 * table, the reader is for finding the columns of one.
 */
extern Input *input_open(const InputOptions *options, FileList files,
						 Stamping stamping, Connection *leader, Table *table,
						 LoadError *err);

/* Return the reader, which lives until input_close. */
extern Reader *input_reader(const Input *input);

/* Once all is read, close any connection that the reader has needed. */
extern void input_disconnect(Input *input);

/* Free the reader, and close any such connection.  Accepts NULL. */
extern void input_close(Input *input);

/*
 * Might the input give this column a value?  Or, if "given" is false, might it
 * leave the column to its default?  Both can be true of one column.
 */
extern bool input_may_have_column(const Reader *reader, const Table *table,
								  int column, bool given);

/*
 * Write the attnums for which input_may_have_column is true into an empty
 * buffer, as an SQL array.
 */
extern void input_list_attnums(const Reader *reader, const Table *table,
							   bool given, Buffer *out);

/*
 * Describe the session to the encoders, as far as that takes no query.  This
 * leaves out the rules of any time zone but UTC.
 */
extern EncodeContext input_encode_context(const Connection *connection);

#endif
