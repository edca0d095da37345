/*
 * survey.c
 *	  Look at most of a slice before it is known what came before it.
 *
 * Slices are cut in order, which would limit how many workers one file can
 * feed.  But unless escapes interfere, the bulk of a slice only leaves the
 * lexer inside quotes or outside, as their number is odd or even.
 */
#include "input/lex/survey.h"

/* The part of a slice that is left to the lexer, to find a row end in. */
#define TAIL_FRACTION 32

Survey
survey_slice(const Syntax *syntax, const char *slice, size_t len)
{
	const char *last = memrchr(slice, syntax->line_char, len);
	size_t limit = len - len / TAIL_FRACTION;
	const char *line_end;
	Survey survey;

	if (last == NULL || syntax->leads != LEADS_NONE)
		return (Survey){0};
	if (limit > (size_t) (last - slice))
		limit = (size_t) (last - slice);
	line_end = memrchr(slice, syntax->line_char, limit);

	/* In text, that line end must be sure to end a row. */
	if (line_end == NULL ||
		(syntax->text_escapes && line_end > slice && line_end[-1] == '\\'))
		return (Survey){0};
	survey.len = (size_t) (line_end - slice) + 1;
	survey.census = kernel_get()->take_census(syntax, slice, survey.len);
	return survey.census.irregular ? (Survey){0} : survey;
}

RowEnds
survey_find_row_ends(Survey survey, const Syntax *syntax, Lexer *lexer,
					 const char *slice, size_t len)
{
	const Kernel *kernel = kernel_get();

	if (survey.len > 0 && !lexer->escaped && !lexer->saw_marker)
	{
		Lexer later = {.in_quotes =
						   lexer->in_quotes != survey.census.odd_quotes};
		RowEnds ends = kernel->find_row_ends(syntax, &later, slice + survey.len,
											 len - survey.len, false);

		if (ends.end > 0)
		{
			*lexer = later;
			ends.end += survey.len;
			ends.nlines += survey.census.nlines;
			return ends;
		}
	}
	return kernel->find_row_ends(syntax, lexer, slice, len, false);
}
