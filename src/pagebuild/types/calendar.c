/*
 * calendar.c
 *	  Read the dates that are not written as ISO 8601's YYYY-MM-DD.
 *
 * These are taken, with days and months of one digit or two:
 *
 *		2024/1/19	2024.1.19	2024-1-19
 *		1/19/2024	1.19.2024	1-19-2024	1/19/24, or with the day first
 *		Jan 19 2024	January 19, 2024	19 Jan 2024	19-Jan-2024
 *
 * The second row goes by DateStyle.  Under its order YMD, only the first row is
 * taken.  The result must agree with the server's DecodeDateTime().
 */
#include "pagebuild/types/calendar.h"

#include <strings.h>

#include "pagebuild/types/quick.h"

/* A year of two digits is in the 1900s from this one on. */
#define PIVOT_YEAR 70

/* One of a date's three parts. */
typedef struct DatePart
{
	int value;
	int ndigits; /* 0 for a month's name */
} DatePart;

/* Return the month that a word names, whole or by three letters, or else 0. */
static int
find_month(const char *word, size_t len)
{
	static const char *const names[] = {
		"january", "february", "march",		"april",   "may",	   "june",
		"july",	   "august",   "september", "october", "november", "december"};

	for (int i = 0; len >= 3 && i < 12; i++)
		if ((word[0] | 0x20) == names[i][0] &&
			strncasecmp(word, names[i], len) == 0 &&
			(len == 3 || names[i][len] == '\0'))
			return i + 1;
	return 0;
}

/* Read a number of up to four digits, or a month's name; or return NULL. */
static inline const char *
read_part(const char *next, const char *end, DatePart *part)
{
	const char *word = next;

	*part = (DatePart){0};
	for (; next < end && is_digit(*next) && part->ndigits < 4; part->ndigits++)
		part->value = part->value * 10 + (*next++ - '0');
	if (part->ndigits > 0)
		return next;
	while (next < end && (uint8_t) ((*next | 0x20) - 'a') < 26)
		next++;
	part->value = find_month(word, (size_t) (next - word));
	return part->value > 0 ? next : NULL;
}

static inline bool
is_short_number(DatePart part)
{
	return part.ndigits == 1 || part.ndigits == 2;
}

/* Count the days since 2000 of a date, or return false if it does not exist. */
static bool
count_days(int year, int month, int day, int32_t *days)
{
	char text[16] = "0000-00-00";

	for (int i = 3; i >= 0; i--, year /= 10)
		text[i] = (char) ('0' + year % 10);
	text[5] = (char) ('0' + month / 10);
	text[6] = (char) ('0' + month % 10);
	text[8] = (char) ('0' + day / 10);
	text[9] = (char) ('0' + day % 10);
	return quick_date(text, days);
}

/* Make a date of three numbers, which have this separator between them. */
static bool
join_numbers(DayOrder order, const DatePart *parts, char separator,
			 int32_t *days)
{
	bool day_first = order == DAY_ORDER_DAY_FIRST;
	int year = parts[2].value;

	if (separator == ' ' || !is_short_number(parts[1]))
		return false;
	if (parts[0].ndigits == 4)
		return is_short_number(parts[2]) &&
			   count_days(parts[0].value, parts[1].value, parts[2].value, days);
	if (parts[2].ndigits == 2)
		year += year < PIVOT_YEAR ? 2000 : 1900;
	else if (parts[2].ndigits != 4)
		return false;
	return order != DAY_ORDER_NEITHER && is_short_number(parts[0]) &&
		   count_days(year, parts[day_first].value, parts[!day_first].value,
					  days);
}

/* Make a date of a month's name and a day, in either order, and a year. */
static bool
join_with_name(const EncodeContext *context, const DatePart *parts,
			   char separator, int32_t *days)
{
	bool day_first = parts[0].ndigits > 0;

	return context->day_order != DAY_ORDER_NEITHER &&
		   !context->has_own_abbreviations &&
		   (separator == ' ' || (separator == '-' && day_first)) &&
		   is_short_number(parts[!day_first]) && parts[2].ndigits == 4 &&
		   count_days(parts[2].value, parts[day_first].value,
					  parts[!day_first].value, days);
}

const char *
calendar_parse_date(const EncodeContext *context, const char *next,
					const char *end, int32_t *days)
{
	DatePart parts[3];
	char separator;

	if ((next = read_part(next, end, &parts[0])) == NULL || next == end)
		return NULL;
	separator = *next++;
	if ((separator != '/' && separator != '-' && separator != '.' &&
		 separator != ' ') ||
		(next = read_part(next, end, &parts[1])) == NULL)
		return NULL;
	next += separator == ' ' && next < end && *next == ',';
	if (next == end || *next != separator ||
		(next = read_part(next + 1, end, &parts[2])) == NULL)
		return NULL;
	if (parts[0].ndigits > 0 && parts[1].ndigits > 0)
		return join_numbers(context->day_order, parts, separator, days) ? next
																		: NULL;
	return join_with_name(context, parts, separator, days) ? next : NULL;
}
