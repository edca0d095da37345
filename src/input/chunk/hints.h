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

/* --format, and all that detection found and would then have to be told. */
extern OptionText hint_format_options(const SourceInfo *source,
									  FormatId format);

/* --null for this string, and for those that must go on standing for a null. */
extern OptionText hint_null_options(const SourceInfo *source, const char *value,
									size_t len);

/* An option that lists columns, of which -1 is ignored; empty if too long. */
extern OptionText hint_column_list(const SourceInfo *source, const char *option,
								   const int *columns, int count);

/* Is this how some program writes a null? */
extern bool hint_is_null_word(const char *value, size_t len);

/* Each of the rest gives err a hint, if there is one to give. */

/* For a quote that is out of place or never closes, in this text if it is
 * known. */
extern void hint_on_quotes(const SourceInfo *source, const char *text,
						   size_t len, LoadError *err);

/* For a row with the wrong number of fields. */
extern void hint_on_count(const SourceInfo *source, uint64_t line,
						  LoadError *err);

/* For a value that is no number. */
extern void hint_on_number(const SourceInfo *source, ColumnKind kind,
						   const char *value, size_t len, LoadError *err);

/* For a row with invalid bytes, in a chunk that starts on that line. */
extern void hint_on_encoding(const SourceInfo *source, View chunk,
							 uint64_t line, View row, LoadError *err);

#endif
