/*
 * interval.c
 *	  The encoder for intervals, in their common spellings.
 *
 * Those are "1 year 2 mons 3 days 04:05:06.7", with any of its parts and with
 * other units; and ISO 8601's "P1Y2M3DT4H5M6.7S".  Units must descend, and only
 * seconds may have decimals.  The datum must agree with the server's
 * interval_in() under every IntervalStyle.
 */
#include <strings.h>

#include "base/ascii.h"
#include "pagebuild/types/native.h"

/* With no more digits in a number, no sum can overflow. */
#define MAX_DIGITS 7

#define USECS_PER_SECOND INT64_C(1000000)

typedef enum UnitId
{
	UNIT_YEAR,
	UNIT_MONTH,
	UNIT_WEEK,
	UNIT_DAY,
	UNIT_HOUR,
	UNIT_MINUTE,
	UNIT_SECOND,
	NUM_UNITS
} UnitId;

/* A word may also have an "s" after it. */
static const struct
{
	const char *words[2];
	char letter; /* in ISO 8601 */
	IntervalDatum length;
} units[NUM_UNITS] = {
	{{"year", "yr"}, 'Y', {.months = 12}},
	{{"mon", "month"}, 'M', {.months = 1}},
	{{"week", "week"}, 'W', {.days = 7}},
	{{"day", "day"}, 'D', {.days = 1}},
	{{"hour", "hr"}, 'H', {.usecs = 3600 * USECS_PER_SECOND}},
	{{"min", "minute"}, 'M', {.usecs = 60 * USECS_PER_SECOND}},
	{{"sec", "second"}, 'S', {.usecs = USECS_PER_SECOND}}};

/* The reading of one interval's text. */
typedef struct Reading
{
	const char *next;
	const char *end;
	UnitId least_unit; /* that may still come */
	IntervalDatum sum;
} Reading;

/* A number without its sign. */
typedef struct Amount
{
	int32_t whole;
	int32_t millionths;
	int ndigits; /* before the period */
	bool has_period;
} Amount;

/* Pass over the next byte if it is this one. */
static inline bool
take(Reading *reading, char byte)
{
	bool found = reading->next < reading->end && *reading->next == byte;

	reading->next += found;
	return found;
}

/* Read up to "most" digits into *value, and return their count. */
static int
read_digits(Reading *reading, int most, int32_t *value)
{
	int count = 0;

	for (*value = 0; count < most && reading->next < reading->end &&
					 is_digit(*reading->next);
		 count++)
		*value = *value * 10 + (*reading->next++ - '0');
	return count;
}

/* Read digits, and perhaps a period and up to six more. */
static bool
read_amount(Reading *reading, Amount *amount)
{
	int ndecimals = 6;

	*amount = (Amount){0};
	amount->ndigits = read_digits(reading, MAX_DIGITS, &amount->whole);
	if ((amount->has_period = take(reading, '.')))
		ndecimals = read_digits(reading, 6, &amount->millionths);
	for (int i = ndecimals; i < 6; i++)
		amount->millionths *= 10;
	return amount->ndigits > 0 && ndecimals > 0;
}

/* Add so many of a unit, with a sign of 1 or -1, if that unit may come now. */
static bool
add(Reading *reading, int sign, Amount amount, UnitId unit)
{
	const IntervalDatum *length;

	if (unit < reading->least_unit || unit >= NUM_UNITS ||
		(amount.has_period && unit != UNIT_SECOND))
		return false;
	length = &units[unit].length;
	reading->least_unit = unit + 1;
	reading->sum.months += sign * amount.whole * length->months;
	reading->sum.days += sign * amount.whole * length->days;
	reading->sum.usecs +=
		sign * (amount.whole * length->usecs + amount.millionths);
	return true;
}

/* Read the word for a unit, or return NUM_UNITS. */
static UnitId
read_unit(Reading *reading)
{
	const char *word = reading->next;
	size_t len;

	while (reading->next < reading->end && *reading->next != ' ')
		reading->next++;
	len = (size_t) (reading->next - word);
	len -= len > 0 && (word[len - 1] | 0x20) == 's';
	for (UnitId unit = 0; unit < NUM_UNITS; unit++)
		for (int i = 0; i < 2; i++)
			if (strlen(units[unit].words[i]) == len &&
				strncasecmp(word, units[unit].words[i], len) == 0)
				return unit;
	return NUM_UNITS;
}

/* Read the minutes, and perhaps the seconds, that follow hours and a colon. */
static bool
read_clock(Reading *reading, int sign)
{
	for (UnitId unit = UNIT_MINUTE; unit <= UNIT_SECOND; unit++)
	{
		Amount amount;

		if (!read_amount(reading, &amount) || amount.ndigits != 2 ||
			amount.whole >= 60 || !add(reading, sign, amount, unit))
			return false;
		if (unit == UNIT_SECOND || !take(reading, ':'))
			break;
	}
	return reading->next == reading->end;
}

/*
 * Read the parts of the server's own style.  Under sql_standard, a minus before
 * the first applies to all, unless another has a sign; so that is declined.
 */
static bool
read_parts(Reading *reading)
{
	bool starts_negative = *reading->next == '-';
	int nparts = 0;
	int nsigns = 0;

	do
	{
		int sign = take(reading, '-') ? -1 : 1;
		Amount amount;

		nparts++;
		nsigns += sign < 0 || take(reading, '+');
		if (!read_amount(reading, &amount) ||
			!(take(reading, ':')
				  ? add(reading, sign, amount, UNIT_HOUR) &&
						read_clock(reading, sign)
				  : take(reading, ' ') &&
						add(reading, sign, amount, read_unit(reading))))
			return false;
	} while (take(reading, ' '));
	return !starts_negative || nparts == 1 || nsigns > 1;
}

/* Read what follows ISO 8601's P. */
static bool
read_iso(Reading *reading)
{
	UnitId limit = UNIT_HOUR;

	do
	{
		UnitId unit;
		Amount amount;

		if (limit == UNIT_HOUR && take(reading, 'T'))
		{
			reading->least_unit = UNIT_HOUR;
			limit = NUM_UNITS;
		}
		if (!read_amount(reading, &amount))
			return false;
		unit = reading->least_unit;
		while (unit < limit && !take(reading, units[unit].letter))
			unit++;
		if (unit == limit || !add(reading, 1, amount, unit))
			return false;
	} while (reading->next < reading->end);
	return true;
}

/* A column with fields or a precision is left to the server. */
bool
encode_interval(const Encoder *encoder, const char *bytes, size_t len,
				Buffer *out)
{
	Reading reading = {.next = bytes, .end = bytes + len};

	if (len == 0 || encoder->type->typmod >= 0 ||
		!(take(&reading, 'P') ? read_iso(&reading) : read_parts(&reading)))
		return false;
	buffer_append(out, &reading.sum, sizeof(reading.sum));
	return true;
}
