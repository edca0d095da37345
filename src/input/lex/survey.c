/*
 * survey.c
 *	  Look at most of a block before it is known what came before it.
 *
 * Blocks are cut in order, which would limit how many workers one file can
 * feed.  But unless escapes interfere, the bulk of a block only leaves the
 * lexer inside quotes or outside, as their number is odd or even.
 */
#include "input/lex/survey.h"

/* The part of a block that is left to the lexer, to find a row end in. */
#define TAIL_FRACTION 32

Survey
survey_block(const Syntax *syntax, const char *block, size_t len)
{
	const char *last = memrchr(block, syntax->line_char, len);
	size_t limit = len - len / TAIL_FRACTION;
	const char *line_end;
	Survey survey;

	if (last == NULL || syntax->leads != LEADS_NONE)
		return (Survey){0};
	if (limit > (size_t) (last - block))
		limit = (size_t) (last - block);
	line_end = memrchr(block, syntax->line_char, limit);

	/* In text, that line end must be sure to end a row. */
	if (line_end == NULL ||
		(syntax->text_escapes && line_end > block && line_end[-1] == '\\'))
		return (Survey){0};
	survey.len = (size_t) (line_end - block) + 1;
	survey.census = kernel_get()->take_census(syntax, block, survey.len);
	return survey.census.irregular ? (Survey){0} : survey;
}

RowEnds
survey_find_row_ends(Survey survey, const Syntax *syntax, Lexer *lexer,
					 const char *block, size_t len)
{
	const Kernel *kernel = kernel_get();

	if (survey.len > 0 && !lexer->escaped && !lexer->saw_marker)
	{
		Lexer later = {.in_quotes =
						   lexer->in_quotes != survey.census.odd_quotes};
		RowEnds ends = kernel->find_row_ends(syntax, &later, block + survey.len,
											 len - survey.len, false);

		if (ends.end > 0)
		{
			*lexer = later;
			ends.end += survey.len;
			ends.nlines += survey.census.nlines;
			return ends;
		}
	}
	return kernel->find_row_ends(syntax, lexer, block, len, false);
}
