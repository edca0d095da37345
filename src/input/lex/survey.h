/*
 * survey.h
 *	  Look at most of a slice before it is known what came before it.
 */
#ifndef BULKFILL_SURVEY_H
#define BULKFILL_SURVEY_H

#include "input/lex/kernel.h"

/* Of a slice's first len bytes, which end in a line end.  May be of none. */
typedef struct Survey
{
	size_t len;
	Census census;
} Survey;

/* Any thread may do this, at any time. */
extern Survey survey_slice(const Syntax *syntax, const char *slice, size_t len);

/*
 * As the kernel's find_row_ends, but it seldom has to lex the surveyed bytes.
 */
extern RowEnds survey_find_row_ends(Survey survey, const Syntax *syntax,
									Lexer *lexer, const char *slice,
									size_t len);

#endif
