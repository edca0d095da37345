/*
 * survey.h
 *	  Look at most of a slice before it is known what came before it.
 */
#ifndef BULKFILL_SURVEY_H
#define BULKFILL_SURVEY_H

#include "input/lex/kernel.h"

/*
 * The census of a slice's first len bytes, which end in a line end.  len is 0
 * if the slice could not be surveyed, and must all be lexed.
 */
typedef struct Survey
{
	size_t len;
	Census census;
} Survey;

/*
 * Take the census of all but the tail of a slice.  This needs nothing from
 * earlier slices, so any thread may do it at any time.
 */
extern Survey survey_slice(const Syntax *syntax, const char *slice, size_t len);

/*
 * Do what the kernel's find_row_ends does, but lex only the bytes after the
 * surveyed ones if possible.  The whole slice is lexed if no row ends in those,
 * or if an escape or a marker is pending.
 */
extern RowEnds survey_find_row_ends(Survey survey, const Syntax *syntax,
									Lexer *lexer, const char *slice,
									size_t len);

#endif
