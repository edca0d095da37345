/*
 * dialect.h
 *	  How a file is written: what the user said, and what was settled.
 */
#ifndef BULKFILL_DIALECT_H
#define BULKFILL_DIALECT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Each but the first has a Format; see formats.c. */
typedef enum FormatId
{
	FORMAT_DETECT,
	FORMAT_CSV,
	FORMAT_TEXT,
	FORMAT_BINARY,
	FORMAT_JSONL,
	FORMAT_PARQUET,
	NUM_FORMATS
} FormatId;

/* What to do with a file's first row. */
typedef enum HeaderMode
{
	HEADER_DETECT, /* means HEADER_NONE when the format was given */
	HEADER_NONE,
	HEADER_SKIP,
	HEADER_MATCH
} HeaderMode;

/* The order of a date's parts, as in the server's DateStyle. */
typedef enum DateOrder
{
	DATE_ORDER_MDY,
	DATE_ORDER_DMY,
	DATE_ORDER_YMD
} DateOrder;

/*
 * The options that say how a file is written.  A zeroed Dialect means that no
 * option was given.  In a Source's, all that applies to the format is filled
 * in.  Strings are in the database's encoding.
 */
typedef struct Dialect
{
	FormatId format;
	HeaderMode header;
	char delimiter;
	char quote;
	char escape;
	bool no_quote;
	int nnulls;
	const char *const *nulls;
	const char *default_marker;
	bool trailing_delimiter;
	bool decimal_comma;
	bool ignore_extra_columns;
	bool trim;
	bool fill_missing;
	bool single_line;
	uint64_t skip_lines;
} Dialect;

/* Do these bytes, which need no terminating NUL, spell the string? */
static inline bool
bytes_equal(const char *bytes, size_t len, const char *string)
{
	if (len == 0 || string[0] != bytes[0])
		return len == 0 && string[0] == '\0';
	return strlen(string) == len && memcmp(bytes, string, len) == 0;
}

/* Is this one of the strings that stand for a null? */
static inline bool
dialect_is_null(const Dialect *dialect, const char *bytes, size_t len)
{
	for (int i = 0; i < dialect->nnulls; i++)
		if (bytes_equal(bytes, len, dialect->nulls[i]))
			return true;
	return false;
}

/*
 * Return the dialect of a file that turns out to name its own columns.  The
 * options for CSV are dropped, since they may be meant for other files.
 */
static inline Dialect
dialect_for_other_format(const Dialect *given, FormatId format)
{
	return (Dialect){.format = format,
					 .ignore_extra_columns = given->ignore_extra_columns,
					 .skip_lines = given->skip_lines};
}

/* Return an option that was given but is only for CSV or text, or NULL. */
static inline const char *
dialect_find_delimited_option(const Dialect *dialect)
{
	if (dialect->delimiter != '\0')
		return "--delimiter";
	if (dialect->quote != '\0' || dialect->escape != '\0')
		return dialect->quote != '\0' ? "--quote" : "--escape";
	if (dialect->nnulls > 0)
		return "--null";
	if (dialect->default_marker != NULL)
		return "--default";
	if (dialect->header == HEADER_SKIP || dialect->header == HEADER_MATCH)
		return "--header";
	if (dialect->trailing_delimiter)
		return "--trailing-delimiter";
	if (dialect->decimal_comma)
		return "--decimal-comma";
	if (dialect->trim || dialect->fill_missing)
		return dialect->trim ? "--trim" : "--fill-missing";
	return dialect->single_line ? "--single-line" : NULL;
}

#endif
