/*
 * locate.c
 *	  Place a refused value in the input, and say what would make it readable.
 */
#include "input/columns/locate.h"

#include <stdlib.h>

#include "input/chunk/format.h"
#include "input/chunk/hints.h"
#include "input/columns/dates.h"

#define SQLSTATE_VALUE_TOO_LONG "22001"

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

/*
 * Suggest the options that would make a null of a refused value that looks like
 * one.  There is no hint if the column cannot take a null from the input.
 */
static void
hint_on_null_word(const SourceInfo *source, int column, const char *value,
				  size_t len, LoadError *err)
{
	const Dialect *dialect = &source->public.dialect;
	const InputColumn *input = &source->options->columns[column];
	bool is_null = dialect_is_null(dialect, value, len);
	bool quoted = dialect->quote != '\0' && !input->force_null &&
				  (is_null || (len > 0 && source->clues.has_quoted_null_words));

	if (input->not_null || input->force_not_null || (is_null && !quoted))
		return;
	if (is_null)
		error_hint(err,
				   "If this stands for a null although it is quoted, give %s.",
				   force_null_option(source, column).text);
	else
		error_hint(
			err, "If this stands for a null, in every column, give %s%s%s.",
			hint_null_options(source, value, len).text, quoted ? " " : "",
			quoted ? force_null_option(source, column).text : "");
}

/*
 * Give a hint for a value that may be bad only because the file is misread: its
 * line may be a header, or the file may be COPY text rather than CSV.
 */
static void
hint_on_layout(const SourceInfo *source, ColumnKind kind, LoadError *err)
{
	HeaderLook look = err->line == source->first_line ? source->clues.first_row
													  : LOOKS_LIKE_DATA;
	const char *header = look == LOOKS_LIKE_HEADER
							 ? "If this line is a header, give --header."
							 : "";

	if (look == LOOKS_LIKE_REORDERED_HEADER)
		error_hint(
			err,
			"This line names the columns in another order; to go by it, give --header --ignore-extra-columns.");
	else if (kind == COLUMN_OTHER && source_may_be_text(source) &&
			 source->clues.has_quoted_fields)
		error_hint(
			err,
			"%s%sIf the file is COPY text, whose quotes are data, give %s.",
			header, header[0] != '\0' ? " " : "",
			hint_format_options(source, FORMAT_TEXT).text);
	else
		error_hint(err, "%s", header);
}

bool
source_locate_error(const Source *source, int column, const char *value,
					size_t len, LoadError *err)
{
	const SourceInfo *info = (const SourceInfo *) source;
	const ReaderOptions *options = info->options;
	ColumnKind kind;

	source_place_error(info, err->line, err);
	if (column < 0 || column >= options->ncolumns)
		return true;
	error_column(err, options->columns[column].name);
	if (value == NULL)
		return true;
	error_value(err, value, len);
	if (source->format->values != FORM_TEXT)
		return true;

	/*
	 * A date in another order may not be excused if the order was only assumed:
	 * skipping such rows would keep just the dates that were misread.
	 */
	kind = options->columns[column].kind;
	if (kind == COLUMN_DATE && dates_explain_order(info, value, len, err))
		return options->date_order_given || !info->detected;

	if (hint_is_null_word(value, len))
	{
		if (kind != COLUMN_TEXT ||
			strcmp(err->sqlstate, SQLSTATE_VALUE_TOO_LONG) == 0)
			hint_on_null_word(info, column, value, len, err);
	}
	else if (kind == COLUMN_INTEGER || kind == COLUMN_DECIMAL)
		hint_on_number(info, kind, value, len, err);

	if (err->hint[0] == '\0')
		hint_on_layout(info, kind, err);
	return true;
}

bool
batch_locate_error(const RowBatch *batch, uint32_t row, int column,
				   LoadError *err)
{
	int number = column >= 0 ? batch->source->field_of_column[column] : -1;
	Field field = {0, FIELD_NULL};

	if (number >= 0)
		field = batch->fields[batch->rows[row].fields + number];
	err->line = batch->first_line + batch->rows[row].line;
	return source_locate_error(batch->source, column,
							   field.len >= 0 ? batch->data + field.offset
											  : NULL,
							   field.len >= 0 ? (size_t) field.len : 0, err);
}
