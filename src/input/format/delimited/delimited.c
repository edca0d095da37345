/*
 * delimited.c
 *	  CSV and COPY text: their operations, and COPY's rules for their options.
 */
#include "input/format/delimited/delimited.h"

#include "input/format/delimited/scanner.h"
#include "input/values/profile.h"

/*
 * Check the string given to --null or --default.  It is matched against
 * unquoted fields, so it cannot hold a line end, the delimiter or the quote.
 */
static bool
check_marker(const Dialect *dialect, const char *option, const char *marker,
			 LoadError *err)
{
	if (strpbrk(marker, "\r\n") != NULL)
		return error_set_usage(err, "%s cannot hold a line end", option);
	if (strchr(marker, dialect->delimiter) != NULL)
		return error_set_usage(err, "%s cannot hold the delimiter", option);
	if (dialect->quote != '\0' && strchr(marker, dialect->quote) != NULL)
		return error_set_usage(err, "%s cannot hold the quote", option);
	return true;
}

/*
 * Refuse a dialect whose special characters and markers could be mistaken for
 * one another.  The rules follow the server's ProcessCopyOptions().
 */
static bool
check_characters(const Dialect *dialect, LoadError *err)
{
	const char characters[] = {dialect->delimiter, dialect->quote,
							   dialect->escape, '\0'};
	const char *marker = dialect->default_marker;

	if (strpbrk(characters, "\r\n") != NULL)
		return error_set_usage(
			err, "the delimiter, quote and escape cannot be line ends");
	if (dialect->delimiter == dialect->quote)
		return error_set_usage(err, "the delimiter and the quote must differ");
	if (dialect->format == FORMAT_TEXT &&
		strchr("\\.abcdefghijklmnopqrstuvwxyz0123456789", dialect->delimiter))
		return error_set_usage(err,
							   "the text format's delimiter cannot be \"%c\"",
							   dialect->delimiter);

	for (int i = 0; i < dialect->nnulls; i++)
	{
		if (!check_marker(dialect, "--null", dialect->nulls[i], err))
			return false;
		if (marker != NULL && strcmp(marker, dialect->nulls[i]) == 0)
			return error_set_usage(err, "--default and --null must differ");
	}
	return marker == NULL || check_marker(dialect, "--default", marker, err);
}

/*
 * Fill in COPY's defaults for CSV or text, as ProcessCopyOptions() does, and
 * refuse options that conflict.
 */
static bool
settle(Dialect *dialect, LoadError *err)
{
	static const char *const csv_nulls[] = {""};
	static const char *const text_nulls[] = {"\\N"};
	bool csv = dialect->format == FORMAT_CSV;

	if (!csv && (dialect->quote != '\0' || dialect->escape != '\0'))
		return error_set_usage(err, "--quote and --escape are for CSV only");
	if (dialect->fill_missing && dialect->trailing_delimiter)
		return error_set_usage(
			err,
			"cannot use --fill-missing where each row ends in a delimiter");
	if (dialect->no_quote && dialect->escape != '\0')
		return error_set_usage(err, "cannot use --escape with --quote=none");
	if (dialect->header == HEADER_DETECT)
		dialect->header = HEADER_NONE;

	if (dialect->delimiter == '\0')
		dialect->delimiter = csv ? ',' : '\t';
	if (csv && !dialect->no_quote && dialect->quote == '\0')
		dialect->quote = '"';
	if (dialect->escape == '\0')
		dialect->escape = dialect->quote;
	if (dialect->nnulls == 0)
	{
		dialect->nnulls = 1;
		dialect->nulls = csv ? csv_nulls : text_nulls;
	}
	return check_characters(dialect, err);
}

/* The members of a Format that CSV and text have in common. */
#define DELIMITED_FORMAT \
	.is_text = true, .values = FORM_TEXT, .settle = settle, \
	.read_preamble = delimited_read_preamble, \
	.framing_bytes = sizeof(DelimitedFraming), .survey = delimited_survey, \
	.find_row_ends = delimited_find_row_ends, \
	.check_remainder = delimited_check_remainder, .scan = scanner_scan, \
	.profile = profile_fields, \
	.write_copy_options = delimited_write_copy_options, \
	.write_copy_row = delimited_write_copy_row

const Format csv_format = {DELIMITED_FORMAT, .name = "csv", .title = "CSV",
						   .suffix = "csv", .has_quotes = true};
const Format text_format = {DELIMITED_FORMAT, .name = "text",
							.title = "COPY text", .suffix = "copy"};
