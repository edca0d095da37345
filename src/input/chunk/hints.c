/*
 * hints.c
 *	  Name the option that would have the input read rightly.
 */
#include "input/chunk/hints.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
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

/* Append a --delimiter option.  A tab is hard to type, so it goes by name. */
static void
append_delimiter(Buffer *out, char delimiter)
{
	buffer_printf(out, "--delimiter=%s", delimiter == '\t' ? "tab" : "");
	if (delimiter != '\t')
		error_quote_for_shell(out, &delimiter, 1);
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
	error_quote_for_shell(&out, value, len);
	for (int i = 0; i < nkept; i++)
	{
		if (bytes_equal(value, len, dialect->nulls[i]))
			continue;
		buffer_printf(&out, " --null=");
		error_quote_for_shell(&out, dialect->nulls[i],
							  strlen(dialect->nulls[i]));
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
		error_quote_for_shell(&out, list.data, list.len);
	else
		buffer_append(&out, list.data, list.len);
	buffer_free(&list);
	return finish_options(&out);
}

OptionText
hint_notation(const InputColumn *column, const char *notation)
{
	Buffer value = {0};
	Buffer out = {0};

	buffer_printf(&value, "%s=%s", column->sql_name, notation);
	buffer_printf(&out, "--as=");
	if (strpbrk(value.data, "\" ") != NULL)
		error_quote_for_shell(&out, value.data, value.len);
	else
		buffer_append(&out, value.data, value.len);
	buffer_free(&value);
	return finish_options(&out);
}

/* Is a quote the last of the text, but for spaces? */
static bool
ends_in_quote(const char *text, size_t len, char quote)
{
	while (len > 1 && text[len - 1] == ' ')
		len--;
	return len > 1 && text[len - 1] == quote;
}

/* Add to the advice on a broken quote how its row could be skipped. */
static void
offer_single_line(const SourceInfo *source, LoadError *err)
{
	size_t len = strlen(err->hint);

	if (!source->public.dialect.single_line)
		snprintf(
			err->hint + len, sizeof(err->hint) - len,
			"%sIf no value spans lines, --single-line --max-errors=all skips such rows.",
			len > 0 ? " " : "");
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
		!source_may_be_text(source) && !dialect->trim)
	{
		error_detail(
			err, "Quotes enclose a field only if no space comes before them.");
		error_hint(err, "If spaces around fields are not data, give --trim.");
		return;
	}
	if (len > 2 && text[0] == dialect->quote && text[len - 1] == ' ' &&
		!dialect->trim && ends_in_quote(text, len, dialect->quote))
	{
		error_hint(err, "If spaces around fields are not data, give --trim.");
		return;
	}
	if (source_may_be_text(source))
		error_hint(err,
				   "If the file is COPY text, give %s; if it is CSV and %s.",
				   hint_format_options(source, FORMAT_TEXT).text, remedy);
	else if (escapes || may_lack_quoting)
		error_hint(err, "If the file is CSV and %s.", remedy);
	else
		error_detail(
			err,
			"Other fields are quoted, so a quote within a value must be escaped.");
	offer_single_line(source, err);
}

bool
hint_suspects_csv(const SourceInfo *source, uint64_t line)
{
	return line == source->first_line &&
		   source->tab_evidence == EVIDENCE_OF_TEXT &&
		   source->clues.first_line_has_quote;
}

void
hint_on_count(const SourceInfo *source, uint64_t line, bool is_short,
			  LoadError *err)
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
	else if (hint_suspects_csv(source, line))
		error_hint(err, HINT_IF_CSV);
	else if (is_short && source->public.format->is_text &&
			 !source->public.dialect.trailing_delimiter)
		error_hint(
			err,
			"If the file leaves out nulls at the ends of its rows, give --fill-missing.");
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

/*
 * Spell out --force-null for a hint, naming this column and those that have the
 * option already.
 */
static OptionText
force_null_option(const SourceInfo *source, int column)
{
	const ReaderOptions *options = source->options;
	int *columns = memory_alloc(options->ncolumns, sizeof(int));
	int count = 0;
	OptionText option;

	for (int i = 0; i < options->ncolumns; i++)
		if (i == column || options->columns[i].force_null)
			columns[count++] = i;
	option = hint_column_list(source, "--force-null", columns, count);
	free(columns);
	return option;
}

void
hint_on_null_word(const SourceInfo *source, int column, const char *value,
				  size_t len, LoadError *err)
{
	const Dialect *dialect = &source->public.dialect;
	const InputColumn *input = &source->options->columns[column];
	bool is_null = dialect_is_null(dialect, value, len);
	bool quoted = dialect->quote != '\0' && !input->force_null &&
				  (is_null || (len > 0 && source->clues.has_quoted_null_words));
	Buffer other = {0};

	if (input->not_null || input->force_not_null || (is_null && !quoted) ||
		source->public.format->names_columns)
		return;

	/* With its quotes, the word would be a string of JSON. */
	if (type_is_json(input->type) && source_may_be_text(source) &&
		source->clues.has_quoted_fields)
		buffer_printf(&other, "; if the file is COPY text, give %s",
					  hint_format_options(source, FORMAT_TEXT).text);
	buffer_printf(&other, ".");
	if (is_null)
		error_hint(err,
				   "If this stands for a null although it is quoted, give %s%s",
				   force_null_option(source, column).text, other.data);
	else
		error_hint(
			err, "If this stands for a null, in every column, give %s%s%s%s",
			hint_null_options(source, value, len).text, quoted ? " " : "",
			quoted ? force_null_option(source, column).text : "", other.data);
	buffer_free(&other);
}
