/*
 * locate.c
 *	  Place a refused value in the input, and say what would make it readable.
 */
#include "input/columns/locate.h"

#include "base/ascii.h"
#include "input/chunk/format.h"
#include "input/chunk/hints.h"
#include "input/columns/dates.h"
#include "input/values/amounts.h"

#define SQLSTATE_VALUE_TOO_LONG "22001"

/*
 * Give a hint for a value that may be bad only because the file is misread: its
 * line may be a header, or the file may be in the other of CSV and COPY text.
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
	else if (look == LOOKS_LIKE_DATA && hint_suspects_csv(source, err->line))
		error_hint(err, HINT_IF_CSV);
	else
		error_hint(err, "%s", header);
}

/* Give a hint for a value that has spaces around it, or may be some date. */
static void
hint_on_spelling(const SourceInfo *source, const InputColumn *column,
				 View value, LoadError *err)
{
	View bare = view_trim(value);
	size_t ndigits = 0;

	/* The input functions of numbers and dates skip spaces by themselves. */
	bool minds_spaces =
		column->kind <= COLUMN_TEXT && column->type != TYPE_BOOL &&
		column->type != TYPE_ARRAY && !type_is_json(column->type);

	for (size_t i = 0; i < value.len; i++)
		ndigits += is_digit(value.data[i]);
	if (bare.len < value.len && (minds_spaces || bare.len == 0) &&
		!source->public.dialect.trim && !source->public.format->names_columns)
		error_hint(err, "If spaces around fields are not data, give --trim.");
	else if (column->kind == COLUMN_DATE &&
			 column->notation == NOTATION_USUAL && ndigits >= 4 &&
			 (strcmp(err->sqlstate, SQLSTATE_INVALID_DATETIME) == 0 ||
			  ndigits == bare.len))
		dates_hint_on_notation(column, bare, err);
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
	kind = options->columns[column].kind;
	if (options->columns[column].is_set)
		error_detail(err, "The value is that of --set.");

	/*
	 * A library's numbers are in a form that neither the file nor the user has.
	 */
	if (value == NULL ||
		(source->format->fetch != NULL && source->format->values != FORM_TEXT &&
		 kind != COLUMN_TEXT))
		return !options->columns[column].is_set;
	error_value(err, value, len);
	if (source->format->values != FORM_TEXT || options->columns[column].is_set)
		return !options->columns[column].is_set;

	/*
	 * A date in another order may not be excused if the order was only assumed:
	 * skipping such rows would keep just the dates that were misread.
	 */
	if (kind == COLUMN_DATE && dates_explain_order(info, value, len, err))
		return options->date_order_given || !info->is_wary;

	if (hint_is_null_word(value, len))
	{
		if (kind != COLUMN_TEXT ||
			strcmp(err->sqlstate, SQLSTATE_VALUE_TOO_LONG) == 0)
			hint_on_null_word(info, column, value, len, err);
	}
	else if (kind == COLUMN_INTEGER || kind == COLUMN_DECIMAL)
		amount_hint(info, &options->columns[column], (View){value, len}, err);

	if (err->hint[0] == '\0' && !source->format->names_columns)
		hint_on_layout(info, kind, err);
	if (err->hint[0] == '\0')
		hint_on_spelling(info, &options->columns[column], (View){value, len},
						 err);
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
