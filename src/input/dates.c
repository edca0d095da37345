/*
 * dates.c
 *	  Refuse dates whose order of day and month would be a guess.
 *
 * 03/04/2024 loads without complaint in either order.  It is trusted only if
 * another date in its column and file, such as 12/25/2024, shows that the file
 * follows the session's order.
 */
#include "input/dates.h"

#include "common/ascii.h"

#define ORDER_BIT(order) (1U << (order))

static const char *const order_names[] = {[DATE_ORDER_MDY] = "MDY",
										  [DATE_ORDER_DMY] = "DMY",
										  [DATE_ORDER_YMD] = "YMD"};

typedef struct Number
{
	int value;
	int ndigits;
} Number;

/* Three numbers with "/", "." or "-" between them, the first two short. */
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

static bool
is_month_and_day(Number month, Number day)
{
	return month.value >= 1 && month.value <= 12 && day.value >= 1 &&
		   day.value <= 31 && day.ndigits <= 2;
}

/*
 * The orders in which the value could be meant, or 0 if it is no such date or
 * they all agree.  The year comes first only for a session that says so, or if
 * nothing else fits.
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
dates_advise(DateOrder order, const char *value, size_t len, LoadError *err)
{
	unsigned orders = find_orders(order, value, len);

	if (orders == 0 || (orders & ORDER_BIT(order)))
		return false;
	error_hint(
		err,
		"Dates are being read in the order %s. Name the file's order with "
		"--datestyle, such as --datestyle=%s.",
		order_names[order], order_names[__builtin_ctz(orders)]);
	return true;
}

void
dates_watch(SourceInfo *source)
{
	if (!source->detected || source->options->date_order_given)
		return;
	source->dates = memory_alloc(source->public.nfields, sizeof(DateEvidence));
	for (int i = 0; i < source->public.nfields; i++)
	{
		const InputColumn *column = source_field_column(source, i);

		if (column != NULL && column->kind == COLUMN_DATE)
			source->dates[source->ndates++].field = i;
	}
}

static void
examine_value(Chunk *chunk, Row *row, const char *value, size_t len,
			  DateEvidence *seen)
{
	DateOrder order = chunk->source->options->date_order;
	unsigned orders = find_orders(order, value, len);
	LoadError err;

	if (orders == ORDER_BIT(order))
		seen->order_shown = true;
	else if (orders & ORDER_BIT(order))
	{
		if (seen->doubtful_line > 0)
			return;
		seen->doubtful_line = chunk->public.first_line + row->line;
		seen->doubtful_value = error_excerpt(value, len);
	}
	else if (orders != 0)
	{
		error_set(&err,
				  "date is not in the session's order of day, month and year");
		error_column(&err,
					 source_field_column(chunk->source, seen->field)->name);
		error_value(&err, value, len);
		dates_advise(order, value, len, &err);
		chunk_reject(chunk, row, false, &err);
	}
}

static void
add_evidence(SourceInfo *source, DateEvidence *total, const DateEvidence *seen)
{
	pthread_mutex_lock(&source->dates_lock);
	total->order_shown |= seen->order_shown;
	if (seen->doubtful_line > 0 && (total->doubtful_line == 0 ||
									seen->doubtful_line < total->doubtful_line))
	{
		total->doubtful_line = seen->doubtful_line;
		total->doubtful_value = seen->doubtful_value;
	}
	pthread_mutex_unlock(&source->dates_lock);
}

void
dates_examine(Chunk *chunk)
{
	SourceInfo *source = chunk->source;
	const char *data = chunk_data(chunk);
	const Field *fields = (const Field *) chunk->index.fields.data;
	Row *end = (Row *) (chunk->rows.data + chunk->rows.len);

	for (int i = 0; i < source->ndates; i++)
	{
		DateEvidence seen = {.field = source->dates[i].field};

		for (Row *row = (Row *) chunk->rows.data; row < end; row++)
		{
			Field field;

			if (row->fields == ROW_BAD)
				continue;

			/* Most dates start with their year. */
			field = fields[row->fields + seen.field];
			if (field.len > 0 && !(is_digit(data[field.offset]) &&
								   is_digit(data[field.offset + 1]) &&
								   is_digit(data[field.offset + 2])))
				examine_value(chunk, row, data + field.offset,
							  (size_t) field.len, &seen);
		}
		add_evidence(source, &source->dates[i], &seen);
	}
}

bool
dates_check(const SourceInfo *source, LoadError *err)
{
	for (int i = 0; i < source->ndates; i++)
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
