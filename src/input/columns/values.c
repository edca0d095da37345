/*
 * values.c
 *	  Look over the values of scanned text, by their columns' types.
 */
#include "input/columns/values.h"

#include "base/ascii.h"
#include "input/chunk/doubts.h"
#include "input/columns/dates.h"
#include "input/values/notations.h"
#include "input/values/typing.h"

/*
 * Return the length of a whole number without its ".0" or ".00", or len if the
 * value is anything else.  It must have three bytes or more, and end in a zero.
 *
 * Programs that keep numbers as floats write 4 as 4.0 or 4.00, which can mean
 * nothing else.  With three zeros, the period might separate thousands.
 */
static int32_t
measure_whole_number(const char *value, int32_t len, char point)
{
	int32_t kept = len - (value[len - 2] == '0' ? 3 : 2);
	int32_t sign = value[0] == '-' || value[0] == '+';

	if (kept <= sign || value[kept] != point ||
		count_digits(value + sign, value + kept) != (size_t) (kept - sign))
		return len;
	return kept;
}

/*
 * Shorten values like 4.0 in field "number" of each row, so that an integer
 * column accepts them.
 */
static void
drop_zero_fractions(Chunk *chunk, int number)
{
	const SourceInfo *source = chunk->source;
	char point =
		source->public.dialect.decimal_comma &&
				source_field_column(source, number)->notation == NOTATION_USUAL
			? ','
			: '.';
	const char *data = chunk_data(chunk);
	Field *fields = chunk->index.fields.items;
	const Row *end = chunk->rows.items + chunk->rows.count;

	for (const Row *row = chunk->rows.items; row < end; row++)
	{
		Field *field;
		const char *last;

		if (row->fields == ROW_BAD)
			continue;

		/* Bytes before a short field may be read, which spares a branch. */
		field = &fields[row->fields + number];
		last = data + field->offset + field->len - 1;
		if ((last[-1] == point || last[-2] == point) && field->len >= 3 &&
			*last == '0')
		{
			field->len =
				measure_whole_number(data + field->offset, field->len, point);
			chunk->public.respelt = true;
		}
	}
}

/*
 * Raise a doubt at the chunk's first null in field "number".  An empty field is
 * null in CSV, but would be an empty string if the file were COPY text.
 */
static void
doubt_empty_fields(const Chunk *chunk, int number)
{
	const Field *fields = chunk->index.fields.items;
	const Row *end = chunk->rows.items + chunk->rows.count;

	for (const Row *row = chunk->rows.items; row < end; row++)
		if (row->fields != ROW_BAD &&
			fields[row->fields + number].len == FIELD_NULL)
		{
			doubt_note(chunk->source, DOUBT_EMPTY_TEXT,
					   chunk->public.first_line + row->line);
			return;
		}
}

/* Reject the rows whose value a type that was guessed would not keep. */
static void
check_guess(Chunk *chunk, int number)
{
	const InputColumn *column = source_field_column(chunk->source, number);
	const Field *fields = chunk->index.fields.items;
	Row *end = chunk->rows.items + chunk->rows.count;
	LoadError err;

	for (Row *row = chunk->rows.items; row < end; row++)
	{
		Field field = row->fields != ROW_BAD ? fields[row->fields + number]
											 : (Field){0, FIELD_NULL};
		View value = {chunk_data(chunk) + field.offset, (size_t) field.len};

		/* Any decimal comma has been replaced by now, but for an integer's. */
		if (field.len < 0 || typing_of_text(value, '.', TYPE_BIT(column->type)))
			continue;
		typing_report_misfit(column->type, &err);
		chunk_reject_field(chunk, row, number, value, true, &err);
	}
}

bool
values_examine(Chunk *chunk, LoadError *err)
{
	const SourceInfo *source = chunk->source;

	/* With --null, both formats agree on what is one. */
	bool doubts_empties =
		source->tab_evidence == EVIDENCE_NONE &&
		source->options->dialect.nnulls == 0 &&
		doubt_is_new(source, DOUBT_EMPTY_TEXT, chunk->public.first_line);

	if (!notations_apply(chunk, err))
		return false;
	for (int i = 0; i < source->public.nfields; i++)
	{
		const InputColumn *column = source_field_column(source, i);

		if (column == NULL)
			continue;
		if (column->is_guessed && !source->public.format->names_columns)
			check_guess(chunk, i);
		if (column->kind == COLUMN_INTEGER &&
			(source->is_wary || column->notation == NOTATION_AMOUNT))
			drop_zero_fractions(chunk, i);
		if (source->is_wary && doubts_empties && !column->never_empty)
			doubt_empty_fields(chunk, i);
	}
	dates_examine(chunk);
	return true;
}
