/*
 * unquote.h
 *	  From a field as it is written to the string that COPY would make of it.
 *
 * The output is never longer than the input, but both need FIELD_SLACK.
 */
#ifndef BULKFILL_UNQUOTE_H
#define BULKFILL_UNQUOTE_H

#include <stddef.h>
#include <stdint.h>

#include "input/lex/syntax.h"

/* What unquoting noticed in a field, for the caller to judge. */
typedef struct Findings
{
	bool quoted;
	bool stray_quote;	   /* a quote that does not enclose the whole field */
	char line_end;		   /* one that was neither quoted nor escaped, or NUL */
	bool made_high_byte;   /* an escape made a non-ASCII byte or a NUL */
	bool short_hex_at_end; /* the delimiter might be taken for a digit */
	bool ends_in_backslash;
	const char *marker; /* the first backslash-period, or NULL */
} Findings;

/* Remove a CSV field's quotes and escapes.  Returns the output's length. */
extern size_t unquote_csv(const Syntax *syntax, const char *bytes, size_t len,
						  char *out, Findings *findings);

/* Decode a text field's backslash escapes.  Returns the output's length. */
extern size_t unquote_text(const char *bytes, size_t len, char *out,
						   Findings *findings);

/*
 * A quicker unquote_csv for the bytes from "start" to "end" in a chunk, which
 * lie between a field's first quote and its last.  Returns SIZE_MAX unless the
 * marks among them are all doubled quotes.
 */
extern size_t unquote_doubled(char quote, const char *data,
							  const uint64_t *marks, size_t start, size_t end,
							  char *out);

#endif
