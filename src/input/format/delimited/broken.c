/*
 * broken.c
 *	  Keep a quote that does not close from spoiling the lines after its own.
 */
#include "input/format/delimited/broken.h"

/* A byte that is none of the syntax's. */
static char
choose_stand_in(const Syntax *syntax)
{
	char c = 'a';

	while (c == syntax->delimiter || c == syntax->quote || c == syntax->escape)
		c++;
	return c;
}

void
broken_lines_hide(Chunk *chunk, BrokenLines *broken)
{
	Syntax syntax = chunk->source->syntax;
	char *data = chunk_data(chunk);
	char *end = data + chunk->len;
	char *quote;

	/* The text has been converted, so no character hides a quote. */
	syntax.leads = LEADS_NONE;
	for (char *next = data;
		 syntax.quote != '\0' &&
		 (quote = memchr(next, syntax.quote, (size_t) (end - next))) != NULL;)
	{
		Lexer lexer = {0};

		next = memchr(quote, syntax.line_char, (size_t) (end - quote));
		next = next != NULL ? next : end;
		kernel_get()->find_row_ends(&syntax, &lexer, quote,
									(size_t) (next - quote), false);
		for (; lexer.in_quotes && quote < next; quote++)
			if (*quote == syntax.quote)
			{
				vector_push(&broken->quotes, (uint32_t) (quote - data));
				*quote = choose_stand_in(&syntax);
			}
	}
}

bool
broken_lines_include(BrokenLines *broken, const Row *row)
{
	while (broken->next < broken->quotes.count &&
		   broken->quotes.items[broken->next] < row->offset)
		broken->next++;
	return broken->next < broken->quotes.count &&
		   broken->quotes.items[broken->next] < row->offset + row->len;
}

void
broken_lines_restore(Chunk *chunk, BrokenLines *broken)
{
	for (size_t i = 0; i < broken->quotes.count; i++)
		chunk_data(chunk)[broken->quotes.items[i]] =
			chunk->source->syntax.quote;
	vector_free(&broken->quotes);
}
