/*
 * advice.c
 *	  Place an error in the input, and name the option that would resolve it.
 */
#include <strings.h>

#include "common/ascii.h"
#include "input/dates.h"

static bool
is_null_word(const char *value, size_t len)
{
	static const char *const words[] = {"NULL", "NA",	"N/A", "#N/A",
										"\\N",	"None", "nil", "NaN",
										"NaT",	"-",	""};

	for (size_t i = 0; i < lengthof_array(words); i++)
		if (strlen(words[i]) == len && strncasecmp(value, words[i], len) == 0)
			return true;
	return false;
}

static void
advise_on_number(const SourceInfo *source, ColumnKind kind, const char *value,
				 size_t len, LoadError *err)
{
	int ncommas = 0;
	int nperiods = 0;
	int nothers = 0; /* spaces and apostrophes between digits */

	for (size_t i = 1; i + 1 < len; i++)
	{
		if (!is_digit(value[i - 1]))
			continue;
		ncommas += value[i] == ',';
		nperiods += value[i] == '.';
		nothers += value[i] == ' ' || value[i] == '\'' || (int8_t) value[i] < 0;
	}
	if (ncommas == 1 && nperiods + nothers == 0 && kind == COLUMN_DECIMAL &&
		!source->public.dialect.decimal_comma)
		error_hint(err,
				   "If the comma is a decimal point, give --decimal-comma. "
				   "Thousands separators must be removed from the file.");
	else if (ncommas + nothers > 0 || nperiods > 1)
		error_hint(err, "Thousands separators must be removed from the file; "
						"--decimal-comma reads only decimal commas.");
}

bool
source_locate_error(const Source *source, int column, const char *value,
					size_t len, LoadError *err)
{
	const SourceInfo *info = (const SourceInfo *) source;
	const ReaderOptions *options = info->options;
	ColumnKind kind;

	source_place_error(info, err->line, err);
	if (column < 0)
		return true;
	error_column(err, options->columns[column].name);
	if (value == NULL)
		return true;
	error_value(err, value, len);

	kind = options->columns[column].kind;
	if (source->dialect.format == FORMAT_BINARY || kind == COLUMN_TEXT)
		return true;

	/* Skipping such rows would keep just the dates that were misread. */
	if (kind == COLUMN_DATE &&
		dates_advise(options->date_order, value, len, err))
		return options->date_order_given || !info->detected;

	if (kind != COLUMN_OTHER && is_null_word(value, len))
		error_hint(err, "If this stands for a null, give --null='%s'%s.",
				   error_excerpt(value, len).text,
				   len == 0 ? " and --force-null" : "");
	else if (kind == COLUMN_INTEGER || kind == COLUMN_DECIMAL)
		advise_on_number(info, kind, value, len, err);

	if (err->hint[0] == '\0' && err->line == info->first_line &&
		source->dialect.header == HEADER_NONE && len > 0 && !is_digit(value[0]))
		error_hint(err, "If this line is a header, give --header.");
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
