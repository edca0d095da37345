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
	size_t max_row_bytes; /* 0 for the default */
} InputOptions;

/* The files for one table; "-" is standard input. */
typedef struct FileList
{
	int count; /* at least 1 */
	const char *const *paths;
} FileList;

typedef struct Input Input;

/* The server's name for --encoding's value, UTF16LE or UTF16BE; or NULL. */
extern const char *input_find_encoding(const char *name);

/* Also resolves the options that name the table's columns. */
extern Input *input_open(const InputOptions *options, FileList files,
						 Connection *leader, Table *table, LoadError *err);
extern Reader *input_reader(const Input *input);
extern void input_close(Input *input);

/* Might the input give this column a value, or with !given leave it to its
 * default? */
extern bool input_may_have_column(const Reader *reader, const Table *table,
								  int column, bool given);

/* Append those columns' attnums, as an SQL array. */
extern void input_list_attnums(const Reader *reader, const Table *table,
							   bool given, Buffer *out);

/* What any connection can tell the encoders: all but the rules of a time zone.
 */
extern EncodeContext input_encode_context(const Connection *connection);

#endif
