/*
 * calendar.h
 *	  Read the dates that are not written as ISO 8601's YYYY-MM-DD.
 */
#ifndef BULKFILL_CALENDAR_H
#define BULKFILL_CALENDAR_H

#include "pagebuild/types/columntype.h"

/*
 * Parse the date at the start of some text, into days since 2000-01-01.
 * Returns what follows it, or NULL to decline.
 */
extern const char *calendar_parse_date(const EncodeContext *context,
									   const char *next, const char *end,
									   int32_t *days);

#endif
