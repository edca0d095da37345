/*
 * hints.c
 *	  Name the option that would have the input read rightly.
 */
#include "input/chunk/hints.h"

#include <inttypes.h>
#include <strings.h>

#include "base/ascii.h"
#include "base/utf8.h"

/* How far around an invalid row the text is searched for signs of UTF-8. */
#define NEARBY_BYTES ((size_t) 4096)

/*
 * Turn a buffer of options into an OptionText, and free the buffer.  Text that
 * is too long is dropped whole, since half an option is of no use.
 */
static OptionText
finish_options(Buffer *options)
{
	OptionText result = {""};

	if (options->len > 0 && options->len < sizeof(result.text))
		memcpy(result.text, options->data, options->len);
	buffer_free(options);
	return result;
}

/* Append the bytes in single quotes, so that a shell passes them unchanged. */
static void
append_shell_quoted(Buffer *out, const char *bytes, size_t len)
{
	buffer_append_byte(out, '\'');
	for (size_t i = 0; i < len; i++)
		if (bytes[i] == '\'')
			buffer_printf(out, "'\\''");
		else
			buffer_append_byte(out, bytes[i]);
	buffer_append_byte(out, '\'');
}

/* Append a --delimiter option.  A tab is hard to type, so it goes by name. */
static void
append_delimiter(Buffer *out, char delimiter)
{
	buffer_printf(out, "--delimiter=%s", delimiter == '\t' ? "tab" : "");
	if (delimiter != '\t')
		append_shell_quoted(out, &delimiter, 1);
}

OptionText
hint_format_options(const SourceInfo *source, FormatId format)
{
	const Dialect *dialect = &source->public.dialect;
	bool has_delimiters =
		source->public.nfields > 1 || dialect->trailing_delimiter;
	Buffer out = {0};

	buffer_printf(&out, "--format=%s", format == FORMAT_CSV ? "csv" : "text");
	if (has_delimiters &&
		dialect->delimiter != (format == FORMAT_CSV ? ',' : '\t'))
	{
		buffer_append_byte(&out, ' ');
		append_delimiter(&out, dialect->delimiter);
	}
	if (dialect->trailing_delimiter)
		buffer_printf(&out, " --trailing-delimiter");
	if (source->nlines_dropped > 0)
		buffer_printf(&out, " --skip=%" PRIu64, source->nlines_dropped);
	if (dialect->header == HEADER_SKIP)
		buffer_printf(&out, " --header");

	/* With --format, only this lets the header choose the columns. */
	if (source->reordered)
		buffer_printf(&out, " --ignore-extra-columns");
	return finish_options(&out);
}

OptionText
hint_null_options(const SourceInfo *source, const char *value, size_t len)
{
	const Dialect *dialect = &source->public.dialect;
	Buffer out = {0};

	/* A file that writes \N for a null means an empty field to be empty. */
	int nkept = bytes_equal(value, len, "\\N") ? source->options->dialect.nnulls
											   : dialect->nnulls;

	buffer_printf(&out, "--null=");
	append_shell_quoted(&out, value, len);
	for (int i = 0; i < nkept; i++)
	{
		if (bytes_equal(value, len, dialect->nulls[i]))
			continue;
		buffer_printf(&out, " --null=");
		append_shell_quoted(&out, dialect->nulls[i], strlen(dialect->nulls[i]));
	}
	return finish_options(&out);
}

OptionText
hint_column_list(const SourceInfo *source, const char *option,
				 const int *columns, int count)
{
	Buffer list = {0};
	Buffer out = {0};

	for (int i = 0; i < count; i++)
		buffer_printf(&list, "%s%s", i > 0 ? "," : "",
					  columns[i] >= 0
						  ? source->options->columns[columns[i]].sql_name
						  : "-");
	buffer_printf(&out, "%s=", option);
	if (list.len > 0 && strchr(list.data, '"') != NULL)
		append_shell_quoted(&out, list.data, list.len);
	else
		buffer_append(&out, list.data, list.len);
	buffer_free(&list);
	return finish_options(&out);
}

void
hint_on_quotes(const SourceInfo *source, const char *text, size_t len,
			   LoadError *err)
{
	const Dialect *dialect = &source->public.dialect;
	const char escaped_quote[] = {'\\', dialect->quote};
	bool escapes =
		dialect->escape != '\\' && len > 0 && text[0] == dialect->quote &&
		memmem(text, len, escaped_quote, sizeof(escaped_quote)) != NULL;

	/* Tab-separated files without quoting may have values within quotes. */
	bool may_lack_quoting =
		source->options->dialect.escape == '\0' &&
		(!source->clues.has_quoted_fields || dialect->delimiter == '\t');
	const char *remedy = escapes
							 ? "a backslash escapes a quote, give --escape='\\'"
							 : "it has no quoting, give --quote=none";
	size_t nspaces = 0;

	while (nspaces < len && text[nspaces] == ' ')
		nspaces++;
	if (nspaces > 0 && nspaces < len && text[nspaces] == dialect->quote &&
		!source_may_be_text(source))
		error_detail(
			err, "Quotes enclose a field only if no space comes before them.");
	else if (source_may_be_text(source))
		error_hint(err,
				   "If the file is COPY text, give %s; if it is CSV and %s.",
				   hint_format_options(source, FORMAT_TEXT).text, remedy);
	else if (escapes || may_lack_quoting)
		error_hint(err, "If the file is CSV and %s.", remedy);
	else
		error_detail(
			err,
			"Other fields are quoted, so a quote within a value must be escaped.");
}

void
hint_on_count(const SourceInfo *source, uint64_t line, LoadError *err)
{
	const Clues *clues = &source->clues;
	Buffer option = {0};

	if (line == source->first_line && clues->has_trailing_delimiter)
		error_hint(err,
				   "Each row ends in a delimiter; give --trailing-delimiter.");
	else if (line == source->first_line && clues->better_delimiter != '\0')
	{
		append_delimiter(&option, clues->better_delimiter);
		error_hint(err, "The rows fit the table with %s.",
				   finish_options(&option).text);
	}
	else if (line == source->first_line && clues->ntitle_lines > 0)
		error_hint(err,
				   "If the file starts with a title, give --skip=%" PRIu64 ".",
				   source->nlines_dropped + (uint64_t) clues->ntitle_lines);
	else if (source->public.nfields == 1 && source_may_be_text(source))
		error_hint(
			err,
			"If the file is COPY text, give %s; if it has several columns, name them with --columns.",
			hint_format_options(source, FORMAT_TEXT).text);
	else if (line == source->first_line && clues->counts_agree)
		error_hint(
			err,
			"If the file has other columns than the table, name them with --columns.");
}

/*
 * Return the length in bytes of the thousands separator that starts at "next",
 * or 0 if there is none.
 */
static size_t
measure_separator(const char *next, const char *end)
{
	if (next >= end)
		return 0;
	if ((int8_t) *next < 0) /* one of Unicode's spaces or apostrophes */
		return utf8_char_length(next, (size_t) (end - next));
	return *next == ',' || *next == '.' || *next == ' ' || *next == '\'';
}

/*
 * Skip a number's groups of thousands, as in 12,345,678, and return what
 * follows them.  Returns NULL if the number does not start with such groups.
 */
static const char *
skip_thousands(const char *next, const char *end)
{
	size_t nleading = count_digits(next, end);
	const char *first = next + nleading;
	size_t width = measure_separator(first, end);

	if (nleading < 1 || nleading > 3 || *next == '0' || width == 0)
		return NULL;
	for (next = first; (size_t) (end - next) > width &&
					   memcmp(next, first, width) == 0 &&
					   count_digits(next + width, end) == 3;)
		next += width + 3;
	return next > first ? next : NULL;
}

/* Is the rest of a number "point" and digits, up to its end or an exponent? */
static bool
is_fraction(const char *next, const char *end, char point)
{
	size_t ndigits =
		next < end && *next == point ? count_digits(next + 1, end) : 0;

	return ndigits > 0 &&
		   (next + 1 + ndigits == end || (next[1 + ndigits] | 0x20) == 'e');
}

void
hint_on_number(const SourceInfo *source, ColumnKind kind, const char *value,
			   size_t len, LoadError *err)
{
	const char *end = value + len;
	const char *start = value + (len > 0 && (*value == '-' || *value == '+'));
	const char *rest = skip_thousands(start, end);
	bool lacks_option =
		kind == COLUMN_DECIMAL && !source->public.dialect.decimal_comma;

	if (lacks_option && is_fraction(start + count_digits(start, end), end, ','))
		error_hint(
			err, "If the comma is a decimal point, give --decimal-comma%s.",
			rest == end ? "; if it separates thousands, remove it from the file"
						: "");
	else if (rest != NULL && (rest == end || is_fraction(rest, end, '.') ||
							  is_fraction(rest, end, ',')))
		error_hint(
			err,
			"If those are thousands separators, remove them from the file%s.",
			lacks_option && is_fraction(rest, end, ',')
				? ", and give --decimal-comma"
				: "");
}

/*
 * Does the text look like UTF-8?  It does if it has at least as many valid
 * multibyte characters as bytes that are part of no valid character.
 */
static bool
is_mostly_utf8(View text)
{
	int64_t balance = 0;

	for (size_t i = 0; i < text.len;)
	{
		size_t step = utf8_char_length(text.data + i, text.len - i);

		balance += step == 0 ? -1 : step > 1;
		i += step > 0 ? step : 1;
	}
	return balance >= 0;
}

/* Explain a NUL byte, and suggest UTF-16 if the file starts as UTF-16 would. */
static void
hint_on_nul(const SourceInfo *source, View chunk, uint64_t line, LoadError *err)
{
	error_detail(err, "No text value can hold a NUL byte.");

	/* UTF-16 has a NUL beside each character of ASCII. */
	if (line == 1 && !source->public.frame.is_marked && chunk.len >= 3 &&
		(chunk.data[0] == '\0') != (chunk.data[1] == '\0'))
		error_hint(err, "If the file is in UTF-16, give --encoding=UTF16%s.",
				   chunk.data[0] == '\0' ? "BE" : "LE");
}

void
hint_on_encoding(const SourceInfo *source, View chunk, uint64_t line, View row,
				 LoadError *err)
{
	static const char undefined_in_win1252[] = "\x81\x8D\x8F\x90\x9D";
	bool read_as_utf8 = strcmp(source->options->input_encoding, "UTF8") == 0;
	bool may_be_win1252 = read_as_utf8;

	/*
	 * Judge by the text near the row alone.  Every row of the chunk may be
	 * invalid, and searching the whole chunk for each would take too long.
	 */
	View near = {row.data, row.len};
	size_t nbefore = (size_t) (row.data - chunk.data);
	size_t nafter = chunk.len - nbefore - row.len;

	near.data -= nbefore < NEARBY_BYTES ? nbefore : NEARBY_BYTES;
	near.len += (size_t) (row.data - near.data) +
				(nafter < NEARBY_BYTES ? nafter : NEARBY_BYTES);

	for (const char *byte = undefined_in_win1252; *byte != '\0'; byte++)
		may_be_win1252 &= memchr(row.data, *byte, row.len) == NULL;

	if (memchr(row.data, '\0', row.len) != NULL)
		hint_on_nul(source, chunk, line, err);
	else if (source->public.frame.is_marked ||
			 (read_as_utf8 &&
			  strcmp(err->sqlstate, SQLSTATE_INVALID_BYTES) != 0))
		return;
	else if (read_as_utf8 && is_mostly_utf8(near))
		error_detail(
			err,
			"The text around it is in UTF-8, so the file is damaged or mixes encodings.");
	else if (may_be_win1252)
		error_hint(
			err,
			"Name the file's encoding; for Western European text, that is mostly --encoding=WIN1252.");
	else
		error_hint(
			err,
			"If the file is in another encoding than %s, name that with --encoding.",
			source->options->input_encoding);
}

bool
hint_is_null_word(const char *value, size_t len)
{
	static const char *const words[] = {
		"",		"-",	  ".",			"?",
		"\\N",	"NA",	  "N/A",		"#N/A",
		"NaN",	"NaT",	  "nil",		"None",
		"NULL", "(null)", "0000-00-00", "0000-00-00 00:00:00"};

	for (size_t i = 0; i < lengthof_array(words); i++)
		if (strlen(words[i]) == len && strncasecmp(value, words[i], len) == 0)
			return true;
	return false;
}
