/*
 * patterns.h
 *	  Read dates and times by the commonest of to_timestamp's patterns.
 */
#ifndef BULKFILL_PATTERNS_H
#define BULKFILL_PATTERNS_H

#include "input/io/stream.h"
#include "input/values/moments.h"

#define PATTERN_MAX_STEPS 32

/* A pattern, made ready.  It has no steps if only the server can follow it. */
typedef struct Pattern
{
	int nsteps;
	struct
	{
		uint8_t part; /* what is read; see patterns.c */
		char literal;
	} steps[PATTERN_MAX_STEPS];
} Pattern;

typedef enum PatternMatch
{
	PATTERN_MATCHES,
	PATTERN_LEAVES_TEXT, /* it matches, but the value goes on */
	PATTERN_BREAKS_DATE, /* the server would make up a part of the date */
	PATTERN_DECLINES	 /* only the server can say */
} PatternMatch;

/* Return which of MOMENT_DATE, MOMENT_TIME and MOMENT_UTC a pattern has. */
extern int pattern_find_parts(const char *text);

extern Pattern pattern_compile(const char *text);

/* Read a value, if it is certain what the server's to_timestamp() would do. */
extern PatternMatch pattern_match(const Pattern *pattern, View value,
								  Moment *moment);

#endif
