/*
 * notations.h
 *	  Rewrite the values that --as describes, as the server reads them.
 */
#ifndef BULKFILL_NOTATIONS_H
#define BULKFILL_NOTATIONS_H

#include "input/chunk/chunk.h"

/* Return the notation that --as names. */
extern Notation notation_find(const char *text);

/* Return the type that --create gives a column in it, or TYPE_OTHER. */
extern ValueType notation_choose_type(const char *text);

/* Fail unless the column can be written in its notation. */
extern bool notation_check(const InputColumn *column, LoadError *err);

/* Does it change the text of values, so that they must come as text? */
static inline bool
notation_rewrites(Notation notation)
{
	return notation != NOTATION_USUAL && notation != NOTATION_MICROSECONDS;
}

/*
 * Rewrite a scanned chunk's values, and reject the rows of those that are not
 * in their notation.  Fails only if the server cannot be asked.
 */
extern bool notations_apply(Chunk *chunk, LoadError *err);

#endif
