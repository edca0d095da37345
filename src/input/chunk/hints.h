/*
 * hints.h
 *	  Name the option that would have the input read rightly.
 *
 * A hint is a promise: following it to the letter gives the right rows.  Where
 * the input leaves open what the right rows are, the hint states its condition;
 * where no option would give them, there is no hint.
 */
#ifndef BULKFILL_HINTS_H
#define BULKFILL_HINTS_H

#include "input/chunk/source.h"
#include "input/io/stream.h"

/* Options as they would be typed in a shell. */
typedef struct OptionText
{
	char text[ERROR_NAME_BYTES];
} OptionText;

/*
 * Return the options that have this file read in the given format. --format
 * turns detection off, so they also spell out all that detection found.
 */
extern OptionText hint_format_options(const SourceInfo *source,
									  FormatId format);

/*
 * Return a --null for this string, and one for each string that must go on
 * standing for a null, since giving --null drops the format's default.
 */
extern OptionText hint_null_options(const SourceInfo *source, const char *value,
									size_t len);

/*
 * Return an option that lists these columns by name, with "-" for each -1,
 * which ignores a field.  The text is empty if it would be too long.
 */
extern OptionText hint_column_list(const SourceInfo *source, const char *option,
								   const int *columns, int count);

/* Return the --as that gives a column this notation. */
extern OptionText hint_notation(const InputColumn *column,
								const char *notation);

/* Is this how some program writes a null? */
extern bool hint_is_null_word(const char *value, size_t len);

/* Each of the rest gives err a hint, if there is one to give. */

/*
 * Advise on a quote that is out of place or never closes.  "text" is the field
 * as it is written, or NULL with a len of 0 if that is not known.
 */
extern void hint_on_quotes(const SourceInfo *source, const char *text,
						   size_t len, LoadError *err);

/*
 * Suggest the options that would make a null of a refused value that looks like
 * one.  There is no hint if the column cannot take a null from the input.
 */
extern void hint_on_null_word(const SourceInfo *source, int column,
							  const char *value, size_t len, LoadError *err);

/*
 * Is a bad row the first of what was taken for COPY text, by signs that may lie
 * within quotes of CSV?
 */
extern bool hint_suspects_csv(const SourceInfo *source, uint64_t line);

#define HINT_IF_CSV "If the file is CSV with commas, give --format=csv."

/* Advise on a row, at this line, that has the wrong number of fields. */
extern void hint_on_count(const SourceInfo *source, uint64_t line,
						  bool is_short, LoadError *err);

/*
 * Advise on a row with invalid bytes.  The row lies within "chunk", the
 * unconverted text that starts on the given line.
 */
extern void hint_on_encoding(const SourceInfo *source, View chunk,
							 uint64_t line, View row, LoadError *err);

#endif
