/*
 * datetime.c
 *	  Encoders for date, time and the timestamps.
 *
 * Dates are taken in ISO 8601 with a four-digit year, which every DateStyle
 * reads alike, or as calendar.c has them.  Times may have AM or PM, and up to
 * six decimals, which need no rounding.
 *
 * The datums must agree with the server's date_in(), time_in(), timestamp_in()
 * and timestamptz_in(), and for binary input with date_recv(), time_recv(),
 * timestamp_recv() and timestamptz_recv().
 */
#include "pagebuild/types/calendar.h"
#include "pagebuild/types/oids.h"
#include "pagebuild/types/quick.h"

#define DATE_TEXT_BYTES 10
#define MAX_DECIMALS 6
#define MAX_OFFSET_HOURS 15

#define SECONDS_PER_DAY INT64_C(86400)
#define USECS_PER_SECOND INT64_C(1000000)
#define USECS_PER_DAY (SECONDS_PER_DAY * USECS_PER_SECOND)

/* The server's search for a local time assumes that changes are days apart. */
#define MIN_SPAN_SECONDS (3 * SECONDS_PER_DAY)

/* What the last digit is worth, in a fraction with so many decimals. */
static const int64_t usecs_per_decimal[] = {1000000, 100000, 10000, 1000,
											100,	 10,	 1};

/* Read two digits as a number below limit, or else return -1. */
static inline int
read_pair(const char *bytes, int limit)
{
	int value = (bytes[0] - '0') * 10 + (bytes[1] - '0');

	return is_digit(bytes[0]) && is_digit(bytes[1]) && value < limit ? value
																	 : -1;
}

/*
 * Parse H[H]:MM[:SS[.FFFFFF]] into microseconds since midnight.  Returns what
 * follows it, or NULL.
 */
static const char *
parse_clock(const char *next, const char *end, int64_t *usecs)
{
	int len = next[1] == ':' ? 4 : 5;
	int hour = len == 5			 ? read_pair(next, 24)
			   : is_digit(*next) ? *next - '0'
								 : -1;
	int minute = read_pair(next + len - 2, 60);
	int second;
	int64_t fraction = 0;
	int ndecimals = 0;

	if (end - next < len || next[len - 3] != ':' || hour < 0 || minute < 0)
		return NULL;
	*usecs = (hour * 3600 + minute * 60) * USECS_PER_SECOND;
	next += len;
	if (end - next < 3 || *next != ':')
		return next;

	if ((second = read_pair(next + 1, 60)) < 0)
		return NULL;
	next += 3;
	if (end - next >= 2 && *next == '.' && is_digit(next[1]))
		for (next++; next < end && is_digit(*next) && ndecimals < MAX_DECIMALS;
			 ndecimals++)
			fraction = fraction * 10 + (*next++ - '0');
	*usecs +=
		second * USECS_PER_SECOND + fraction * usecs_per_decimal[ndecimals];
	return next;
}

/* Do what parse_clock does, and heed an AM or PM that follows. */
static const char *
parse_time(const EncodeContext *context, const char *next, const char *end,
		   int64_t *usecs)
{
	const int64_t noon = USECS_PER_DAY / 2;
	const char *word;

	if ((next = parse_clock(next, end, usecs)) == NULL)
		return NULL;
	word = next + (*next == ' ');
	if (end - word < 2 || (word[1] | 0x20) != 'm' ||
		((*word | 0x20) != 'a' && (*word | 0x20) != 'p'))
		return next;
	if (*usecs >= noon + 3600 * USECS_PER_SECOND ||
		context->has_own_abbreviations || (end - word > 2 && word[2] != ' '))
		return NULL;
	*usecs = *usecs % noon + ((*word | 0x20) == 'p' ? noon : 0);
	return word + 2;
}

/*
 * Parse a zone offset into seconds ahead of UTC.  The whole text must be Z,
 * UTC, or a sign followed by HH, HHMM or HH:MM.
 */
static bool
parse_offset(const EncodeContext *context, const char *bytes, size_t len,
			 int32_t *offset)
{
	int hours = read_pair(bytes + 1, MAX_OFFSET_HOURS + 1);
	int minutes = -1;

	*offset = 0;
	if ((len == 1 && bytes[0] == 'Z') ||
		(len == 3 && memcmp(bytes, "UTC", 3) == 0))
		return !context->has_own_abbreviations;
	if (len == 3)
		minutes = 0;
	else if (len == 5 || (len == 6 && bytes[3] == ':'))
		minutes = read_pair(bytes + len - 2, 60);
	*offset = (hours * 3600 + minutes * 60) * (bytes[0] == '-' ? -1 : 1);
	return (bytes[0] == '+' || bytes[0] == '-') && hours >= 0 && minutes >= 0;
}

/* Return when span i ends: at the next one, or where our knowledge ends. */
static inline int64_t
span_end(const Zone *zone, int i)
{
	return i + 1 < zone->nspans ? zone->spans[i + 1].start : zone->end;
}

/*
 * Is the local time within span i, whichever of the offsets around it holds?
 * The answer is also no near the ends of the known spans, and near a span so
 * short that the server's search might find another offset.
 */
static bool
is_certainly_within(const Zone *zone, int i, int64_t local)
{
	int64_t start = zone->spans[i].start;
	int64_t end = span_end(zone, i);

	if (local < zone->spans[0].start + MIN_SPAN_SECONDS ||
		local > zone->end - MIN_SPAN_SECONDS)
		return false;
	for (int near = i > 0 ? i - 1 : 0; near <= i + 1 && near < zone->nspans;
		 near++)
	{
		int64_t utc = local - zone->spans[near].offset;

		if (span_end(zone, near) - zone->spans[near].start < MIN_SPAN_SECONDS ||
			(near <= i && utc < start) || (near >= i && utc >= end))
			return false;
	}
	return true;
}

/*
 * Find the session's offset from UTC at a local time, given in seconds since
 * 2000.  This must agree with the server's DetermineTimeZoneOffset().  Returns
 * false for a time that happens twice or never, or that the zone does not
 * cover.
 */
static bool
find_zone_offset(const Zone *zone, int64_t local, int32_t *offset)
{
	const ZoneSpan *span = zone->spans;

	if (zone->nspans == 0)
		return false;
	for (int n = zone->nspans; n > 1; n -= n / 2)
		span += span[n / 2].start + span[n / 2].offset <= local ? n / 2 : 0;
	*offset = span->offset;
	return is_certainly_within(zone, (int) (span - zone->spans), local);
}

/*
 * Append a time or timestamp, rounded to the column's precision.  As in the
 * server's AdjustTimeForTypmod() and AdjustTimestampForTypmod(), halves round
 * away from zero, which for a timestamp is the year 2000.  Always returns
 * true, so that it can end a chain of conditions.
 */
static bool
append_rounded(Buffer *out, int64_t usecs, int32_t typmod)
{
	if (typmod >= 0 && typmod < MAX_DECIMALS)
	{
		int64_t unit = usecs_per_decimal[typmod];

		usecs = (usecs + (usecs < 0 ? -unit : unit) / 2) / unit * unit;
	}
	buffer_append(out, &usecs, sizeof(usecs));
	return true;
}

/* A date and a time of day, as they are written. */
typedef struct Moment
{
	int32_t days;
	int64_t usecs;
	bool has_offset;
	int32_t offset;
} Moment;

/* Parse a date, which a time may follow, and that an offset. */
static inline bool
parse_moment(const EncodeContext *context, const char *bytes, size_t len,
			 Moment *moment)
{
	const char *end = bytes + len;
	bool is_iso = len >= DATE_TEXT_BYTES && quick_date(bytes, &moment->days);
	const char *next =
		is_iso ? bytes + DATE_TEXT_BYTES
			   : calendar_parse_date(context, bytes, end, &moment->days);

	if (next == NULL || next == end)
		return next == end;

	/* DecodeDateTime() looks a letter up among the abbreviations first. */
	if ((*next != ' ' &&
		 (*next != 'T' || !is_iso || context->has_own_abbreviations)) ||
		(next = parse_time(context, next + 1, end, &moment->usecs)) == NULL)
		return false;
	if (next == end)
		return true;
	next += *next == ' ';
	moment->has_offset = true;
	return parse_offset(context, next, (size_t) (end - next), &moment->offset);
}

/* A date ignores a time that follows it. */
bool
encode_date(const Encoder *encoder, const char *bytes, size_t len, Buffer *out)
{
	Moment moment = {0};

	if (!parse_moment(encoder->context, bytes, len, &moment))
		return false;
	buffer_append(out, &moment.days, sizeof(moment.days));
	return true;
}

bool
encode_time(const Encoder *encoder, const char *bytes, size_t len, Buffer *out)
{
	int64_t usecs = 0;

	return parse_time(encoder->context, bytes, bytes + len, &usecs) ==
			   bytes + len &&
		   append_rounded(out, usecs, encoder->type->typmod);
}

/* A timestamp without time zone ignores an offset. */
bool
encode_timestamp(const Encoder *encoder, const char *bytes, size_t len,
				 Buffer *out)
{
	bool zoned = encoder->type->oid == OID_TIMESTAMPTZ;
	Moment moment = {0};

	if (!parse_moment(encoder->context, bytes, len, &moment) ||
		(zoned && !moment.has_offset &&
		 !find_zone_offset(&encoder->context->zone,
						   moment.days * SECONDS_PER_DAY +
							   moment.usecs / USECS_PER_SECOND,
						   &moment.offset)))
		return false;
	return append_rounded(out,
						  moment.days * USECS_PER_DAY + moment.usecs -
							  (zoned ? moment.offset * USECS_PER_SECOND : 0),
						  encoder->type->typmod);
}

bool
receive_date(const Encoder *encoder, const char *bytes, size_t len, Buffer *out)
{
	int32_t days = (int32_t) load_be32(bytes);

	return days >= FIRST_DAY && days <= LAST_DAY &&
		   receive_word(encoder, bytes, len, out);
}

bool
receive_time(const Encoder *encoder, const char *bytes, size_t len, Buffer *out)
{
	int64_t usecs = (int64_t) load_be64(bytes);

	return len == sizeof(usecs) && usecs >= 0 && usecs <= USECS_PER_DAY &&
		   append_rounded(out, usecs, encoder->type->typmod);
}

bool
receive_timestamp(const Encoder *encoder, const char *bytes, size_t len,
				  Buffer *out)
{
	int64_t usecs = (int64_t) load_be64(bytes);

	return len == sizeof(usecs) && usecs >= FIRST_DAY * USECS_PER_DAY &&
		   usecs <= LAST_DAY * USECS_PER_DAY &&
		   append_rounded(out, usecs, encoder->type->typmod);
}
