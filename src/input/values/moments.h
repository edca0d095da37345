/*
 * moments.h
 *	  Write dates and times in ISO 8601, which every DateStyle reads alike.
 */
#ifndef BULKFILL_MOMENTS_H
#define BULKFILL_MOMENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NANOS_PER_MICRO INT64_C(1000)
#define NANOS_PER_SECOND INT64_C(1000000000)
#define MICROS_PER_SECOND INT64_C(1000000)
#define DAY_SECONDS INT64_C(86400)

/* More than moment_write ever writes. */
#define MOMENT_MAX_BYTES 64

/* A day of the Gregorian calendar, and a time of it. */
typedef struct Moment
{
	int64_t days; /* since 1970-01-01 */
	int64_t nanos;
} Moment;

/* What to write of a moment; these may be combined. */
enum
{
	MOMENT_DATE = 1,
	MOMENT_TIME = 2,
	MOMENT_UTC = 4,	 /* an offset of zero */
	MOMENT_JSON = 8, /* spelt as by the server's to_jsonb() */
	MOMENT_STAMP = MOMENT_DATE | MOMENT_TIME
};

/* Return the moment so many ticks after 1970 began. */
static inline Moment
moment_from_ticks(int64_t ticks, int64_t per_second)
{
	int64_t per_day = DAY_SECONDS * per_second;
	int64_t rest = ticks % per_day;

	return (Moment){ticks / per_day - (rest < 0),
					(rest < 0 ? rest + per_day : rest) *
						(NANOS_PER_SECOND / per_second)};
}

/* Is this a day of the years 1 to 9999? */
extern bool moment_is_date(int year, int month, int day);

/* Return the days since 1970 of such a date. */
extern int64_t moment_count_days(int year, int month, int day);

/* Write the parts of a moment, and return their length. */
extern size_t moment_write(Moment moment, int parts, char *out);

#endif
