/*
 * moments.c
 *	  Write dates and times in ISO 8601, which every DateStyle reads alike.
 *
 * The sums here use years that start in March, so that a leap day comes last,
 * and eras of 400 such years, which all have the same days.
 */
#include "input/values/moments.h"

#include <string.h>

#define ERA_DAYS 146097

/* From March of the year before the year 1, until 1970. */
#define DAYS_BEFORE_1970 719468

bool
moment_is_date(int year, int month, int day)
{
	static const int lengths[] = {31, 29, 31, 30, 31, 30,
								  31, 31, 30, 31, 30, 31};

	return year >= 1 && year <= 9999 && month >= 1 && month <= 12 && day >= 1 &&
		   day <= lengths[month - 1] &&
		   (month != 2 || day < 29 ||
			(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)));
}

/* Return the days of an era before one of its years. */
static int64_t
days_before_year(int64_t year)
{
	return year * 365 + year / 4 - year / 100 + year / 400;
}

/* Return the days of a year before one of its months, of which March is 0. */
static int64_t
days_before_month(int64_t month)
{
	return (153 * month + 2) / 5;
}

int64_t
moment_count_days(int year, int month, int day)
{
	return days_before_year(year - (month < 3)) +
		   days_before_month((month + 9) % 12) + day - 1 - DAYS_BEFORE_1970;
}

/*
 * Write a mark, unless it is NUL, and then a number of at least "width" digits.
 */
static char *
write_number(char *out, char mark, int64_t number, int width)
{
	int64_t limit = 1;

	if (mark != '\0')
		*out++ = mark;
	for (int i = 0; i < width; i++)
		limit *= 10;
	for (; number >= limit; limit *= 10)
		width++;
	for (int i = width - 1; i >= 0; i--, number /= 10)
		out[i] = (char) ('0' + number % 10);
	return out + width;
}

/* Write a date, but for its era, and set *is_bc. */
static char *
write_date(char *out, int64_t days, bool *is_bc)
{
	int64_t count = days + DAYS_BEFORE_1970;
	int64_t era = count / ERA_DAYS - (count % ERA_DAYS < 0);
	int64_t day = count - era * ERA_DAYS;
	int64_t year = day / 365;
	int64_t month;

	year -= days_before_year(year) > day;
	day -= days_before_year(year);
	month = (5 * day + 2) / 153;
	day -= days_before_month(month);
	year += era * 400 + (month >= 10);

	*is_bc = year < 1;
	out = write_number(out, '\0', *is_bc ? 1 - year : year, 4);
	out = write_number(out, '-', (month + 2) % 12 + 1, 2);
	return write_number(out, '-', day + 1, 2);
}

/* Write a time of day after the mark, with no more decimals than it needs. */
static char *
write_time(char *out, char mark, int64_t nanos)
{
	int64_t seconds = nanos / NANOS_PER_SECOND;

	out = write_number(out, mark, seconds / 3600, 2);
	out = write_number(out, ':', seconds / 60 % 60, 2);
	out = write_number(out, ':', seconds % 60, 2);
	if (nanos % NANOS_PER_SECOND == 0)
		return out;
	out = write_number(out, '.', nanos % NANOS_PER_SECOND, 9);
	while (out[-1] == '0')
		out--;
	return out;
}

size_t
moment_write(Moment moment, int parts, char *out)
{
	bool for_json = (parts & MOMENT_JSON) && (parts & MOMENT_DATE);
	bool is_bc = false;
	char *next = out;

	if (parts & MOMENT_DATE)
		next = write_date(next, moment.days, &is_bc);
	if (parts & MOMENT_TIME)
		next = write_time(next,
						  next == out ? '\0'
						  : for_json  ? 'T'
									  : ' ',
						  moment.nanos);
	if (parts & MOMENT_UTC)
		next = stpcpy(next, for_json ? "+00:00" : "+00");
	if (is_bc)
		next = stpcpy(next, " BC");
	return (size_t) (next - out);
}
