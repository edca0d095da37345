/*
 * dates.c
 *	  Question dates that the server would read by a guess.
 *
 * 03/04/2024 loads without complaint in either order.  It is trusted only if
 * another date in its column and file, such as 12/25/2024, shows that the file
 * follows the session's order.  The server also takes a count of seconds for a
 * date in a far year, and chooses the century of a two-digit year.
 *
 * The orders are those in which the server's DecodeNumber() assigns numbers to
 * the year, the month and the day.
 */
#include "input/columns/dates.h"

#include "base/ascii.h"
#include "input/chunk/doubts.h"
#include "input/chunk/hints.h"

#define ORDER_BIT(order) (1U << (order))

/* No date has this many digits in a row; a Unix time since 2001 has. */
#define MIN_EPOCH_DIGITS 10
#define EPOCH_MS_DIGITS 13

const char *const date_order_names[] = {[DATE_ORDER_MDY] = "MDY",
										[DATE_ORDER_DMY] = "DMY",
										[DATE_ORDER_YMD] = "YMD",
										NULL};

typedef struct Number
{
	int value;
	int ndigits;
} Number;

/*
 * Parse the three numbers that start a date like 3/4/2024, or return false.
 * "/", ".", "-" or a space must part them.  The first two may have up to two
 * digits, and the third up to four.
 */
static bool
parse_numbers(const char *next, const char *end, Number *numbers)
{
	while (next < end && *next == ' ')
		next++;
	for (int i = 0; i < 3; i++)
	{
		Number *number = &numbers[i];

		*number = (Number){0};
		for (; next < end && is_digit(*next) && number->ndigits < 5;
			 number->ndigits++)
			number->value = number->value * 10 + (*next++ - '0');
		if (number->ndigits == 0 || number->ndigits > (i < 2 ? 2 : 4))
			return false;
		if (i < 2 &&
			(next == end || *next == '\0' || strchr("/.- ", *next++) == NULL))
			return false;
	}
	return true;
}

/* Could these be a month and a day?  Any month is allowed 31 days. */
static bool
is_month_and_day(Number month, Number day)
{
	return month.value >= 1 && month.value <= 12 && day.value >= 1 &&
		   day.value <= 31 && day.ndigits <= 2;
}

/*
 * Return an ORDER_BIT for each order in which the value could be meant, or 0 if
 * it is no such date or they all agree.  The year comes first only for a
 * session that says so, or if nothing else fits.
 */
static unsigned
find_orders(DateOrder session, const char *value, size_t len)
{
	Number n[3];
	unsigned orders = 0;

	if (!parse_numbers(value, value + len, n))
		return 0;
	if (is_month_and_day(n[0], n[1]))
		orders |= ORDER_BIT(DATE_ORDER_MDY);
	if (is_month_and_day(n[1], n[0]))
		orders |= ORDER_BIT(DATE_ORDER_DMY);
	if (is_month_and_day(n[1], n[2]) &&
		(session == DATE_ORDER_YMD || orders == 0))
		orders |= ORDER_BIT(DATE_ORDER_YMD);
	return n[0].value == n[1].value && session != DATE_ORDER_YMD &&
				   orders != ORDER_BIT(DATE_ORDER_YMD)
			   ? 0
			   : orders;
}

bool
dates_explain_order(const SourceInfo *source, const char *value, size_t len,
					LoadError *err)
{
	DateOrder order = source->options->date_order;
	unsigned orders = find_orders(order, value, len);

	if (orders == 0 || (orders & ORDER_BIT(order)))
		return false;

	/* With --format, nothing has watched whether the order given is right. */
	if (source->date_order_shown)
		error_detail(
			err,
			"The file also has dates in the order %s, so no one order fits all.",
			date_order_names[order]);
	else if (source->is_wary || !source->options->date_order_given)
		error_hint(
			err,
			"Dates are being read in the order %s; if the file's is %s, give --datestyle=%s.",
			date_order_names[order], date_order_names[__builtin_ctz(orders)],
			date_order_names[__builtin_ctz(orders)]);
	return true;
}

void
dates_watch(SourceInfo *source)
{
	if (!source->is_wary)
		return;
	source->dates = memory_alloc(source->public.nfields, sizeof(DateEvidence));
	for (int i = 0; i < source->public.nfields; i++)
	{
		const InputColumn *column = source_field_column(source, i);

		if (column != NULL && column->kind == COLUMN_DATE)
			source->dates[source->ndates++].field = i;
	}
}

/*
 * Does a date leave out its century, as 7/16/64, 16-JUL-64 10:00 and 640716 do?
 * It does if it starts with a number of six digits, or if before any time of
 * day it has two numbers or more, and none longer than two digits.
 */
static bool
has_short_year(const char *next, const char *end)
{
	int nnumbers = 0;

	while (next < end)
	{
		size_t ndigits = count_digits(next, end);

		if (ndigits > 0 && next + ndigits < end && next[ndigits] == ':')
			break;
		if (ndigits > 2)
			return ndigits == strlen("YYMMDD") && nnumbers == 0;
		nnumbers += ndigits > 0;
		next += ndigits > 0 ? ndigits : 1;
	}
	return nnumbers >= 2;
}

/* Is the value, spaces aside, just digits, and as many as a Unix time has? */
static bool
is_bare_number(const char *next, const char *end)
{
	size_t ndigits;

	while (next < end && *next == ' ')
		next++;
	while (next < end && end[-1] == ' ')
		end--;
	ndigits = count_digits(next, end);
	return ndigits >= MIN_EPOCH_DIGITS && next + ndigits == end;
}

void
dates_hint_on_notation(const InputColumn *column, View value, LoadError *err)
{
	size_t ndigits = count_digits(value.data, value.data + value.len);
	bool is_number = ndigits == value.len || (value.data[ndigits] == '.' &&
											  ndigits >= MIN_EPOCH_DIGITS - 1);

	if (!is_number)
		error_hint(err,
				   "If the dates follow a pattern of to_timestamp, give %s.",
				   hint_notation(column, "PATTERN").text);
	else if (ndigits == strlen("YYYYMMDDHHMM") ||
			 ndigits == strlen("YYYYMMDDHHMMSS"))
		error_hint(err, "If it is a date and a time, give %s.",
				   hint_notation(column, ndigits == strlen("YYYYMMDDHHMM")
											 ? "YYYYMMDDHH24MI"
											 : "YYYYMMDDHH24MISS")
					   .text);
	else if (ndigits >= MIN_EPOCH_DIGITS - 1 && ndigits <= EPOCH_MS_DIGITS)
		error_hint(err, "If it is a Unix time, give %s.",
				   hint_notation(column, ndigits < EPOCH_MS_DIGITS ? "epoch"
																   : "epoch-ms")
					   .text);
}

/*
 * Judge one date, and note in *seen whether it shows the session's order or
 * leaves it in doubt.  A bare number is rejected, and a short year raises a
 * doubt.  Returns whether the value fits only other orders than the session's.
 */
static bool
examine_value(Chunk *chunk, Row *row, View value, DateEvidence *seen)
{
	DateOrder order = chunk->source->options->date_order;
	unsigned orders = find_orders(order, value.data, value.len);
	uint64_t line = chunk->public.first_line + row->line;
	LoadError err;

	if (is_bare_number(value.data, value.data + value.len))
	{
		error_set(&err, "cannot read a bare number as a date");
		error_detail(
			&err,
			"It may be a Unix time, whose digits the server would take for a year, a month and a day.");
		dates_hint_on_notation(source_field_column(chunk->source, seen->field),
							   view_trim(value), &err);
		chunk_reject_field(chunk, row, seen->field, value, true, &err);
	}
	else if (doubt_is_new(chunk->source, DOUBT_CENTURY, line) &&
			 has_short_year(value.data, value.data + value.len))
		doubt_note(chunk->source, DOUBT_CENTURY, line);

	if (orders == ORDER_BIT(order))
		seen->order_shown = true;
	else if ((orders & ORDER_BIT(order)) && seen->doubtful_line == 0)
	{
		seen->doubtful_line = line;
		seen->doubtful_value = error_excerpt(value.data, value.len);
	}
	return orders != 0 && !(orders & ORDER_BIT(order));
}

/*
 * Merge what one chunk has shown of a column into the file's total.  Chunks
 * come in any order, so the doubtful date with the lowest line is kept.
 */
static void
add_evidence(SourceInfo *source, DateEvidence *total, const DateEvidence *seen)
{
	pthread_mutex_lock(&source->dates_lock);
	total->order_shown |= seen->order_shown;
	if (seen->order_shown)
		source->date_order_shown = true;
	if (seen->doubtful_line > 0 && (total->doubtful_line == 0 ||
									seen->doubtful_line < total->doubtful_line))
	{
		total->doubtful_line = seen->doubtful_line;
		total->doubtful_value = seen->doubtful_value;
	}
	pthread_mutex_unlock(&source->dates_lock);
}

/*
 * Get a row's field, and return whether it needs examining.  It does not if the
 * row is bad, if the value is null or empty, or if it starts as "2024-" does,
 * as most do.
 */
static inline bool
get_unusual_value(const Chunk *chunk, const Row *row, int number, View *value)
{
	Field field;

	if (row->fields == ROW_BAD)
		return false;
	field = chunk->index.fields.items[row->fields + number];
	*value = (View){chunk_data(chunk) + field.offset, (size_t) field.len};
	return field.len > 0 &&
		   !(value->data[4] == '-' && is_digit(value->data[1]) &&
			 is_digit(value->data[2]));
}

/*
 * Reject the rows whose date in this field cannot be in the session's order.
 * --max-errors may not excuse them, as that would keep just the misread dates.
 */
static void
reject_other_orders(Chunk *chunk, int field)
{
	Row *end = chunk->rows.items + chunk->rows.count;

	for (Row *row = chunk->rows.items; row < end; row++)
	{
		LoadError err;
		View value;

		if (!get_unusual_value(chunk, row, field, &value))
			continue;
		error_set(&err,
				  "date is not in the session's order of day, month and year");
		if (dates_explain_order(chunk->source, value.data, value.len, &err))
			chunk_reject_field(chunk, row, field, value, false, &err);
	}
}

void
dates_examine(Chunk *chunk)
{
	SourceInfo *source = chunk->source;
	Row *end = chunk->rows.items + chunk->rows.count;
	bool has_other_order = false;

	for (int i = 0; i < source->ndates; i++)
	{
		DateEvidence seen = {.field = source->dates[i].field};
		View value;

		for (Row *row = chunk->rows.items; row < end; row++)
			if (get_unusual_value(chunk, row, seen.field, &value))
				has_other_order |= examine_value(chunk, row, value, &seen);
		add_evidence(source, &source->dates[i], &seen);
	}

	/*
	 * Reject dates in other orders only now, since the hint depends on what the
	 * other rows have shown.
	 */
	for (int i = 0; has_other_order && !source->options->date_order_given &&
					i < source->ndates;
		 i++)
		reject_other_orders(chunk, source->dates[i].field);
}

bool
dates_check(const SourceInfo *source, LoadError *err)
{
	for (int i = 0; !source->options->date_order_given && i < source->ndates;
		 i++)
	{
		const DateEvidence *seen = &source->dates[i];

		if (seen->order_shown || seen->doubtful_line == 0)
			continue;
		error_set(err, "cannot tell the day from the month");
		error_column(err, source_field_column(source, seen->field)->name);
		err->has_value = true;
		err->value = seen->doubtful_value;
		error_detail(err, "No date in this column shows the order.");
		error_hint(err, "Name it with --datestyle=DMY, MDY or YMD.");
		return source_place_error(source, seen->doubtful_line, err);
	}
	return true;
}
