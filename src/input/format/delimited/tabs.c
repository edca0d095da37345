/*
 * tabs.c
 *	  Tell COPY text from tab-separated CSV, or say that it cannot be told.
 *
 * Most such input loads either way, but not always with the same values: the
 * formats differ on backslashes, quotes and empty fields.  Signs of one format
 * are sought in the file's name and its start.  Without any, the input is read
 * as CSV, and each field that COPY text would read otherwise is questioned.
 * Input of one column has no delimiter to show, so it is treated alike.
 */
#include "input/format/delimited/tabs.h"

#include "base/ascii.h"
#include "input/chunk/doubts.h"
#include "input/chunk/hints.h"
#include "input/format/delimited/sample.h"

static bool
has_extension(const SourceInfo *source, const char *extension)
{
	return path_has_extension(source->public.name, extension);
}

/* Is the file named as pg_dump names a table's data, such as 3412.dat? */
static bool
is_named_as_dump(const SourceInfo *source)
{
	View name = path_plain_name(source->public.name);
	size_t ndigits = count_digits(name.data, name.data + name.len);

	return ndigits > 0 && ndigits + strlen(".dat") == name.len &&
		   has_extension(source, ".dat");
}

/* Has the user given an option that only CSV has, and so chosen the format? */
static bool
csv_was_implied(const SourceInfo *source)
{
	const Dialect *given = &source->options->dialect;

	return given->quote != '\0' || given->no_quote || given->escape != '\0' ||
		   source->options->forces_nulls;
}

/* Do the two bytes at "at" make up a whole field of the text? */
static bool
is_whole_field(View text, const char *at, char delimiter)
{
	return (at == text.data || at[-1] == delimiter || is_line_end(at[-1])) &&
		   (at + 2 == text.data + text.len || at[2] == delimiter ||
			is_line_end(at[2]));
}

/* Has the tab-separated text a field of just \N, which is COPY text's null? */
static bool
has_null_field(View text)
{
	const char *end = text.data + text.len;

	for (const char *at = text.data;
		 (at = memmem(at, (size_t) (end - at), "\\N", 2)) != NULL; at += 2)
		if (is_whole_field(text, at, '\t'))
			return true;
	return false;
}

/*
 * Is the text's last line, empty ones aside, the end-of-data marker \. alone?
 */
static bool
ends_in_marker(View text)
{
	while (text.len > 0 && is_line_end(text.data[text.len - 1]))
		text.len--;
	return text.len >= 2 && memcmp(text.data + text.len - 2, "\\.", 2) == 0 &&
		   (text.len == 2 || is_line_end(text.data[text.len - 3]));
}

/*
 * Return the length of the octal escapes at "start" if they spell one
 * multibyte character of UTF-8, such as \303\251; otherwise return 0.
 */
static size_t
measure_octal_character(const char *start, const char *end)
{
	const char *next = start;

	while (end - next >= 4 && next[0] == '\\' &&
		   next[1] == (next == start ? '3' : '2') &&
		   count_digits(next + 2, next + 4) == 2)
		next += 4;
	return next - start > 4 ? (size_t) (next - start) : 0;
}

/*
 * A backslash is "raw" unless it starts an escape that writers of COPY text
 * use.  The server's CopyAttributeOutText() writes only a few.  Other programs
 * put a backslash before a tab or a line end, or spell characters in octal.
 */
bool
tabs_has_raw_backslash(View text, char delimiter)
{
	const char *end = text.data + text.len;
	const char *at = text.data;

	while ((at = memchr(at, '\\', (size_t) (end - at))) != NULL && at + 1 < end)
	{
		size_t len = measure_octal_character(at, end);

		if (len == 0 && at[1] != delimiter &&
			strchr("\\bfnrtv\t\n\r", at[1]) == NULL &&
			!((at[1] == 'N' || at[1] == '.') &&
			  is_whole_field(text, at, delimiter)))
			return true;
		at += len > 0 ? len : 2;
	}
	return false;
}

FormatId
tabs_choose_format(const SourceInfo *source, View text, bool whole)
{
	char delimiter = source->public.dialect.delimiter;
	size_t first_len = view_line_length(text);
	bool tabbed = delimiter == '\t';
	bool one_column = delimiter == '\0';

	if (csv_was_implied(source))
		return FORMAT_CSV;
	if (has_extension(source, ".copy"))
		return FORMAT_TEXT;

	for (size_t i = 0;
		 delimiter == '\0' && i < (first_len > 0 ? first_len : text.len); i++)
	{
		tabbed |= text.data[i] == '\t';
		one_column &=
			source->public.nfields == 1 || !sample_is_delimiter(text.data[i]);
	}
	if (tabbed && has_null_field(text))
		return FORMAT_TEXT;
	return (tabbed || one_column) &&
				   (is_named_as_dump(source) || (whole && ends_in_marker(text)))
			   ? FORMAT_TEXT
			   : FORMAT_CSV;
}

TabEvidence
tabs_weigh_evidence(const SourceInfo *source, bool raw)
{
	const Dialect *dialect = &source->public.dialect;
	const Dialect *given = &source->options->dialect;
	bool one_column = source->public.nfields == 1 && given->delimiter == '\0' &&
					  !dialect->trailing_delimiter;
	bool tabbed = dialect->delimiter == '\t' || one_column;

	/* COPY text is sometimes written with bars, though CSV more often is. */
	bool barred = dialect->delimiter == '|' && !has_extension(source, ".csv");

	if (dialect->format == FORMAT_TEXT)
		return EVIDENCE_OF_TEXT;
	if (csv_was_implied(source) || !(tabbed || barred))
		return EVIDENCE_NOT_NEEDED;
	if (raw)
		return EVIDENCE_OF_CSV;
	return !tabbed || has_extension(source, ".tsv") ||
				   has_extension(source, ".csv") ||
				   dialect->header != HEADER_NONE
			   ? EVIDENCE_CSV_HABIT
			   : EVIDENCE_NONE;
}

/*
 * Return, for a hint, the option that has the file read as CSV and, unlike
 * --format, leaves the rest to detection.
 */
static const char *
csv_option(const SourceInfo *source)
{
	return source->clues.has_quoted_fields ? "--quote='\"'" : "--quote=none";
}

/*
 * Report a field that CSV and COPY text would read differently, and name the
 * options for each.  "what" completes "cannot tell whether".  Returns false.
 */
static bool
report_either_format(const SourceInfo *source, const char *what, LoadError *err)
{
	error_set(err, "cannot tell whether %s", what);
	error_hint(
		err,
		"If the file is COPY text, give %s; if it is CSV, give --quote='\"'.",
		hint_format_options(source, FORMAT_TEXT).text);
	return false;
}

/*
 * Report a \N that is none of the strings that stand for a null.  The hint
 * offers only the readings that the evidence leaves open.  Returns false.
 */
static bool
report_null_marker(const SourceInfo *source, LoadError *err)
{
	TabEvidence evidence = source->tab_evidence;
	OptionText nulls = hint_null_options(source, "\\N", 2);

	error_set(err, "cannot tell whether \\N is data or stands for a null");
	if (evidence == EVIDENCE_NOT_NEEDED)
		error_hint(
			err,
			"If it stands for a null, give %s; if it is data, give %s; if the file is COPY text, with escapes, give %s.",
			nulls.text, hint_format_options(source, FORMAT_CSV).text,
			hint_format_options(source, FORMAT_TEXT).text);
	else if (evidence == EVIDENCE_OF_TEXT)
		error_hint(err, "If it stands for a null, give %s.", nulls.text);
	else if (evidence == EVIDENCE_OF_CSV)
	{
		error_detail(
			err,
			"The file also has backslashes that --format=text would not keep.");
		error_hint(err, "If it stands for a null, give %s %s.",
				   csv_option(source), nulls.text);
	}
	else
		error_hint(
			err,
			"If the file is COPY text, give %s; if it is CSV with such nulls, give %s %s.",
			hint_format_options(source, FORMAT_TEXT).text, csv_option(source),
			nulls.text);
	return false;
}

/*
 * Report a backslash that COPY would not write, in a file that was taken for
 * COPY text.  Returns false.
 */
static bool
report_raw_backslash(const SourceInfo *source, LoadError *err)
{
	error_set(err, "cannot tell whether backslashes are data or escapes");
	error_detail(
		err,
		"The file looks like COPY text, but COPY never writes this backslash.");
	error_hint(err,
			   "If they are data, give %s %s; if they are escapes, give %s.",
			   csv_option(source), hint_null_options(source, "\\N", 2).text,
			   hint_format_options(source, FORMAT_TEXT).text);
	return false;
}

/*
 * Would COPY have had to quote this quoted field, in CSV?
 * CopyAttributeOutCSV() does so if the value is empty, or has a comma, a quote
 * or a line end.
 */
static bool
needs_its_quotes(View raw)
{
	for (size_t i = 1; i + 1 < raw.len; i++)
		if (raw.data[i] == ',' || raw.data[i] == '"' ||
			is_line_end(raw.data[i]))
			return true;
	return raw.len == 2;
}

/*
 * Has the field a backslash that no writer of COPY text would have put there?
 */
static bool
has_raw_backslash(const SourceInfo *source, const MarkedField *field)
{
	return tabs_has_raw_backslash(field->raw, source->public.dialect.delimiter);
}

/*
 * Question a field that is read as CSV, in a file that may be COPY text, if
 * the two would give it different values.  With no evidence for CSV, escapes
 * and quotes are mostly errors.  With a name or a header that suggests CSV,
 * escapes get a warning and quotes pass.
 */
static bool
check_difference(const SourceInfo *source, const MarkedField *field,
				 LoadError *err)
{
	bool unknown = source->tab_evidence == EVIDENCE_NONE;

	if (memchr(field->raw.data, '\\', field->raw.len) != NULL)
	{
		if (has_raw_backslash(source, field))
			return true;
		if (field->column != NULL && unknown)
			return report_either_format(source,
										"backslashes are data or escapes", err);
		if (field->column != NULL)
			doubt_note(source, DOUBT_BACKSLASH, field->line);
	}
	/* With its quotes, a number or a date would not load at all. */
	if (!field->quoted || !unknown ||
		(field->column != NULL && field->column->kind >= COLUMN_INTEGER))
		return true;

	/*
	 * In a row of one field, quotes where CSV's writers put them suggest CSV,
	 * and so get only a warning.
	 */
	if (!field->alone ||
		!(source->clues.starts_with_quote || needs_its_quotes(field->raw)))
		return report_either_format(
			source, "quotes are data or enclose the value", err);
	doubt_note(source, DOUBT_QUOTES, field->line);
	return true;
}

bool
tabs_check_field(const SourceInfo *source, const MarkedField *field,
				 LoadError *err)
{
	TabEvidence evidence = source->tab_evidence;
	View raw = field->raw;

	if (raw.len == 2 && view_starts_with(raw, "\\N", 2))
		return field->column == NULL ||
			   dialect_is_null(&source->public.dialect, raw.data, raw.len) ||
			   report_null_marker(source, err);
	if (evidence == EVIDENCE_NOT_NEEDED)
		return true;
	if (evidence == EVIDENCE_OF_TEXT)
		return !has_raw_backslash(source, field) ||
			   report_raw_backslash(source, err);
	if (field->alone && raw.len == 2 && view_starts_with(raw, "\\.", 2))
		return report_either_format(source, "\\. is data or ends the input",
									err);
	return evidence == EVIDENCE_OF_CSV || check_difference(source, field, err);
}
