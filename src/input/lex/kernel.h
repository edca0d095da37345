/*
 * kernel.h
 *	  The passes that look at every byte of CSV or text, for each kind of CPU.
 *
 * They read whole stripes, so up to STRIPE_BYTES past the end must be readable.
 */
#ifndef BULKFILL_KERNEL_H
#define BULKFILL_KERNEL_H

#include <stdint.h>

#include "base/field.h"
#include "base/vector.h"
#include "input/lex/syntax.h"

#define STRIPE_BYTES 64

/* What one stretch of input leaves for the next.  Zeroed at a row's start. */
typedef struct Lexer
{
	bool in_quotes;
	bool escaped;	   /* the next byte is */
	bool trail;		   /* the next byte ends a character */
	bool saw_marker;   /* a row of text starts with a backslash and a period */
	uint8_t row_bytes; /* so far, counted up to 2; in text only */
} Lexer;

typedef struct RowEnds
{
	size_t end;		 /* just past the last row end found; 0 if none was */
	uint64_t nlines; /* before that */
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

typedef struct Kernel
{
	const char *name;

	/* With first_only, or after an end-of-data marker, stop at the first. */
	RowEnds (*find_row_ends)(const Syntax *syntax, Lexer *lexer,
							 const char *data, size_t len, bool first_only);

	Census (*take_census)(const Syntax *syntax, const char *data, size_t len);

	/* For a chunk that starts a row.  Empty fields may be made FIELD_NULL. */
	void (*index_chunk)(const Syntax *syntax, const char *data, size_t len,
						bool empty_is_null, ChunkIndex *index);

	/* No NULs either. */
	bool (*is_ascii)(const char *data, size_t len);
} Kernel;

/* The kernels that this CPU can run, from the best to the scalar; then NULL. */
extern const Kernel *const *kernel_list(void);

/* The best, unless a test has chosen another. */
extern const Kernel *kernel_get(void);
extern void kernel_choose(const Kernel *kernel);

#endif
