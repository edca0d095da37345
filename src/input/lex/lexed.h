/*
 * lexed.h
 *	  What the lexer carries from stripe to stripe, and what it finds.
 */
#ifndef BULKFILL_LEXED_H
#define BULKFILL_LEXED_H

#include <stdint.h>

#include "base/field.h"
#include "base/vector.h"
#include "input/lex/syntax.h"

#define STRIPE_BYTES 64

/* What one stretch of input leaves for the next.  Zeroed at a row's start. */
typedef struct Lexer
{
	bool in_quotes;
	bool escaped;	   /* the next byte is escaped */
	bool trail;		   /* the next byte ends a character */
	bool saw_marker;   /* a row of text starts with a backslash and a period */
	uint8_t row_bytes; /* so far, counted up to 2; in text only */
} Lexer;

/* Where a stretch of input can be cut, and how many lines lie on each side. */
typedef struct RowEnds
{
	size_t end;		 /* just past the last row end found; 0 if none was */
	uint64_t nlines; /* lines up to that place */
	uint64_t nlines_after;
	bool at_marker; /* that row holds the end-of-data marker */
} RowEnds;

/* What can be told of a stretch of input without the lexer's state. */
typedef struct Census
{
	uint64_t nlines;
	bool odd_quotes;
	bool irregular; /* it may have an escaped quote, or an end-of-data marker */
} Census;

typedef VECTOR(Field) FieldVector;

/* Running totals at the end of a row. */
typedef struct RowTally
{
	uint32_t nfields;
	uint32_t nmarks;
	uint32_t nlines;
} RowTally;

/*
 * A chunk's fields as they are written, and a bit for each byte that calls for
 * a closer look: quotes, escapes, and line ends that end no row.
 */
typedef struct ChunkIndex
{
	FieldVector fields;
	VECTOR(RowTally) tallies;
	VECTOR(uint64_t) marks; /* a word for each stripe; the count is not kept */
	bool last_row_open;		/* it has no line end */
	bool in_quotes;			/* at the chunk's end */
} ChunkIndex;

#endif
