/*
 * notations.c
 *	  Rewrite the values that --as describes, as the server reads them.
 */
#include "input/values/notations.h"

#include <strings.h>

#include "base/ascii.h"
#include "input/chunk/hints.h"
#include "input/values/amounts.h"
#include "input/values/patterns.h"

/* A Unix time of more digits is past any date. */
#define MAX_EPOCH_DIGITS 17

/* One field of a chunk's rows, which is being rewritten. */
typedef struct Rewriter
{
	Chunk *chunk;
	int number;
	const InputColumn *column;
	int parts; /* of a moment, that the column is given */
	Pattern pattern;
	Buffer text;
	VECTOR(Row *) declined; /* whose values only the server can read */
	bool has_ended;			/* it has refused a row that ends the load */
} Rewriter;

Notation
notation_find(const char *text)
{
	static const char *const names[NOTATION_PATTERN] = {
		NULL, "amount", "epoch", "epoch-ms", "microseconds"};
	Notation notation = NOTATION_AMOUNT;

	while (notation < NOTATION_PATTERN &&
		   strcasecmp(text, names[notation]) != 0)
		notation++;
	return notation;
}

ValueType
notation_choose_type(const char *text)
{
	Notation notation = notation_find(text);
	int parts = pattern_find_parts(text);

	if (notation == NOTATION_MICROSECONDS)
		return TYPE_OTHER;
	if (notation == NOTATION_AMOUNT)
		return TYPE_NUMERIC;
	if (notation != NOTATION_PATTERN || (parts & MOMENT_UTC))
		return TYPE_TIMESTAMPTZ;
	return parts == MOMENT_STAMP  ? TYPE_TIMESTAMP
		   : parts == MOMENT_TIME ? TYPE_TIME
								  : TYPE_DATE;
}

/* Return why a column cannot be written in its pattern, or NULL. */
static const char *
find_pattern_fault(const InputColumn *column)
{
	int parts = pattern_find_parts(column->pattern);

	if ((parts & MOMENT_STAMP) == 0)
		return "its form is neither amount, epoch nor epoch-ms, nor a pattern of to_timestamp with a year or an hour";
	if (column->kind != COLUMN_DATE && column->type != TYPE_TIME)
		return "it is no date or time";
	if (column->kind == COLUMN_DATE && !(parts & MOMENT_DATE))
		return "the pattern has no year";
	if (column->type != TYPE_TIMESTAMPTZ && (parts & MOMENT_UTC))
		return "the pattern has a time zone, which the column cannot keep";
	return NULL;
}

bool
notation_check(const InputColumn *column, LoadError *err)
{
	const char *fault = NULL;

	if (column->notation == NOTATION_PATTERN)
		fault = find_pattern_fault(column);
	else if (column->notation == NOTATION_AMOUNT)
		fault = column->kind == COLUMN_INTEGER || column->kind == COLUMN_DECIMAL
					? NULL
					: "it is no number";
	else if (column->notation != NOTATION_MICROSECONDS &&
			 column->kind != COLUMN_DATE)
		fault = "it is no date or timestamp";
	return fault == NULL ||
		   error_set_usage(err, "cannot use --as for column %s: %s",
						   column->sql_name, fault);
}

static Field *
get_field(const Rewriter *self, const Row *row)
{
	return &self->chunk->index.fields.items[row->fields + self->number];
}

/* Return a row's value, without spaces around it. */
static View
get_value(const Rewriter *self, const Row *row)
{
	Field field = *get_field(self, row);

	return view_trim(
		(View){chunk_data(self->chunk) + field.offset, (size_t) field.len});
}

/*
 * Reject a row for the reason in err, with a hint if its value may be a null.
 */
static void
reject(const Rewriter *self, Row *row, LoadError *err)
{
	Field field = *get_field(self, row);
	View value = {chunk_data(self->chunk) + field.offset, (size_t) field.len};
	const SourceInfo *source = self->chunk->source;

	if (err->sqlstate[0] == '\0')
		error_sqlstate(err, self->column->notation == NOTATION_AMOUNT
								? SQLSTATE_INVALID_TEXT
								: SQLSTATE_INVALID_DATETIME);
	if (hint_is_null_word(value.data, value.len))
		hint_on_null_word(source, source->public.column_of_field[self->number],
						  value.data, value.len, err);
	chunk_reject_field(self->chunk, row, self->number, value, true, err);
}

static void
store_moment(const Rewriter *self, const Row *row, Moment moment)
{
	char text[MOMENT_MAX_BYTES];

	*get_field(self, row) = chunk_add_field(
		self->chunk, text, moment_write(moment, self->parts, text));
}

static void
rewrite_amount(Rewriter *self, Row *row)
{
	const SourceInfo *source = self->chunk->source;
	Buffer *text = &self->text;
	LoadError err;

	text->len = 0;
	if (amount_read(get_value(self, row), source->public.dialect.decimal_comma,
					text))
	{
		*get_field(self, row) =
			chunk_add_field(self->chunk, text->data, text->len);
		return;
	}
	error_set(&err, "invalid amount");
	amount_hint(source, self->column, get_value(self, row), &err);
	reject(self, row, &err);
}

/* Read a count of ticks since 1970, which may have a sign and decimals. */
static bool
read_epoch(View text, int64_t per_second, Moment *moment)
{
	const char *end = text.data + text.len;
	bool is_negative = view_starts_with(text, "-", 1);
	const char *next = text.data + is_negative;
	size_t ndigits = count_digits(next, end);
	int64_t tick = NANOS_PER_SECOND / per_second;
	int64_t ticks = 0;
	int64_t nanos = 0;

	if (ndigits == 0 || ndigits > MAX_EPOCH_DIGITS)
		return false;
	for (; ndigits > 0; ndigits--)
		ticks = ticks * 10 + (*next++ - '0');
	if (next < end && *next == '.')
		for (int64_t worth = tick / 10; ++next < end && is_digit(*next);
			 worth /= 10)
			nanos += worth * (*next - '0');

	*moment = moment_from_ticks(is_negative ? -ticks - (nanos > 0) : ticks,
								per_second);
	moment->nanos += is_negative && nanos > 0 ? tick - nanos : nanos;
	return next == end;
}

static bool
has_four_digit_year(Moment moment)
{
	return moment.days >= moment_count_days(1, 1, 1) &&
		   moment.days <= moment_count_days(9999, 12, 31);
}

static void
rewrite_epoch(const Rewriter *self, Row *row)
{
	bool in_seconds = self->column->notation == NOTATION_EPOCH;
	View value = get_value(self, row);
	Moment moment;
	LoadError err;

	if (!read_epoch(value, in_seconds ? 1 : 1000, &moment))
		error_set(&err, "invalid Unix time");
	else if (has_four_digit_year(moment))
	{
		store_moment(self, row, moment);
		return;
	}
	else
	{
		error_set(&err, "Unix time is outside the years 1 to 9999");
		if (read_epoch(value, 1000, &moment) && has_four_digit_year(moment))
			error_hint(&err, "If it counts milliseconds, give %s.",
					   hint_notation(self->column, "epoch-ms").text);
	}
	reject(self, row, &err);
}

/* to_timestamp would make a date of nothing, and ignores text that is left. */
static void
rewrite_by_pattern(Rewriter *self, Row *row)
{
	View value = get_value(self, row);
	Moment moment;
	PatternMatch match = pattern_match(&self->pattern, value, &moment);
	LoadError err;

	if (match == PATTERN_MATCHES)
		store_moment(self, row, moment);
	else if (match == PATTERN_DECLINES &&
			 !hint_is_null_word(value.data, value.len))
		vector_push(&self->declined, row);
	else
	{
		error_set(&err, "value %s the pattern \"%s\"",
				  match == PATTERN_LEAVES_TEXT ? "goes on after"
											   : "does not follow",
				  self->column->pattern);
		reject(self, row, &err);
	}
}

/*
 * Have the server read these rows' values.  If it refuses one, ask about each
 * half, until that one stands alone.  Without --max-errors that one ends the
 * load, so the later rows are rejected unasked.
 */
static bool
ask_server(Rewriter *self, Row **rows, size_t count, LoadError *err)
{
	const ReaderOptions *options = self->chunk->source->options;
	View *values = memory_alloc(count, sizeof(View));
	int64_t *times = memory_alloc(count, sizeof(int64_t));
	ConvertResult result;

	for (size_t i = 0; i < count; i++)
		values[i] = get_value(self, rows[i]);
	result = self->has_ended
				 ? CONVERT_INVALID
				 : options->read_times(options->server, self->column->pattern,
									   values, count, times, err);
	for (size_t i = 0; result == CONVERT_OK && i < count; i++)
		store_moment(self, rows[i],
					 moment_from_ticks(times[i], MICROS_PER_SECOND));
	free(values);
	free(times);

	if (result == CONVERT_INVALID && count > 1)
		return ask_server(self, rows, count / 2, err) &&
			   ask_server(self, rows + count / 2, count - count / 2, err);
	self->has_ended |= result == CONVERT_INVALID && !options->skips_rows;
	if (result == CONVERT_INVALID)
		reject(self, rows[0], err);
	return result != CONVERT_FAILED;
}

/* Return the parts of a moment that a column is to be given. */
static int
choose_parts(const InputColumn *column)
{
	bool is_instant = column->notation != NOTATION_PATTERN ||
					  (pattern_find_parts(column->pattern) & MOMENT_UTC);

	if (column->type == TYPE_DATE || column->type == TYPE_TIME)
		return column->type == TYPE_DATE ? MOMENT_DATE : MOMENT_TIME;
	return MOMENT_STAMP | (is_instant ? MOMENT_UTC : 0);
}

/* Rewrite one field of all the chunk's rows. */
static bool
rewrite_field(Chunk *chunk, int number, LoadError *err)
{
	const InputColumn *column = source_field_column(chunk->source, number);
	Rewriter self = {.chunk = chunk,
					 .number = number,
					 .column = column,
					 .parts = choose_parts(column)};
	bool ok;

	if (column->notation == NOTATION_PATTERN)
		self.pattern = pattern_compile(column->pattern);
	for (size_t i = 0; i < chunk->rows.count; i++)
	{
		Row *row = &chunk->rows.items[i];

		if (row->fields == ROW_BAD || get_field(&self, row)->len < 0)
			continue;
		if (column->notation == NOTATION_AMOUNT)
			rewrite_amount(&self, row);
		else if (column->notation == NOTATION_PATTERN)
			rewrite_by_pattern(&self, row);
		else
			rewrite_epoch(&self, row);
	}
	ok = self.declined.count == 0 ||
		 ask_server(&self, self.declined.items, self.declined.count, err);
	buffer_free(&self.text);
	vector_free(&self.declined);
	return ok;
}

bool
notations_apply(Chunk *chunk, LoadError *err)
{
	for (int i = 0; i < chunk->source->public.nfields; i++)
	{
		const InputColumn *column = source_field_column(chunk->source, i);

		if (column == NULL || !notation_rewrites(column->notation))
			continue;
		chunk->public.respelt = true;
		if (!rewrite_field(chunk, i, err))
			return false;
	}
	return true;
}
