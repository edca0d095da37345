/*
 * compare_kernels.c
 *	  Check that the named kernel is chosen, and agrees with the scalar one.
 *
 * This needs no library but libc, so a bare cross compiler can build it.
 */
#include <stdio.h>

#include "input/lex/kernel.h"
#include "random.h"

#define NUM_TRIALS 3000
#define MAX_BYTES 10000

/* Append all that the kernel makes of the input. */
static void
describe(const Kernel *kernel, const Syntax *syntax, const char *data,
		 size_t len, Buffer *out)
{
	static ChunkIndex index;
	Lexer lexer = {0};
	RowEnds ends = kernel->find_row_ends(syntax, &lexer, data, len, false);
	Census census = kernel->take_census(syntax, data, len);

	out->len = 0;
	buffer_printf(out, "%d %d %d ", (int) census.nlines, census.odd_quotes,
				  census.irregular);
	buffer_printf(out, "%zu %d %d %d", ends.end, (int) ends.nlines,
				  (int) ends.nlines_after, kernel->is_ascii(data, len));
	buffer_append(out, &lexer, sizeof(lexer));
	kernel->index_chunk(syntax, data, len, true, &index);
	buffer_append(out, index.fields.items, index.fields.count * sizeof(Field));
	buffer_append(out, index.tallies.items,
				  index.tallies.count * sizeof(RowTally));
	buffer_append(out, index.marks.items,
				  (len + STRIPE_BYTES - 1) / STRIPE_BYTES * sizeof(uint64_t));
}

int
main(int argc, char **argv)
{
	static const Syntax syntaxes[] = {
		{.delimiter = ',', .quote = '"', .escape = '"', .line_char = '\n'},
		{.delimiter = ',', .quote = '"', .escape = '\\', .line_char = '\r'},
		{.delimiter = ',',
		 .text_escapes = true,
		 .line_char = '\n',
		 .line_ends = ENDS_ANY}};
	static char data[MAX_BYTES + STRIPE_BYTES];
	static Buffer found;
	static Buffer expected;
	const Kernel *const *scalar = kernel_list();
	Random rng = {1};
	bool same = argc == 2 && strcmp(kernel_get()->name, argv[1]) == 0;

	while (scalar[1] != NULL)
		scalar++;
	for (int trial = 0; same && trial < NUM_TRIALS; trial++)
	{
		const Syntax *syntax = &syntaxes[trial % lengthof_array(syntaxes)];
		size_t len = random_below(&rng, 1 + random_below(&rng, MAX_BYTES));

		for (size_t i = 0; i < len; i++)
			data[i] =
				"xxxxxxx.,,,\n\n\r\"\\\xE9"[random_below(&rng, 16 + trial % 2)];
		describe(kernel_get(), syntax, data, len, &found);
		describe(*scalar, syntax, data, len, &expected);
		same = found.len == expected.len &&
			   memcmp(found.data, expected.data, found.len) == 0;
	}
	printf("the %s kernel %s\n", kernel_get()->name,
		   same ? "agrees with the scalar one" : "FAILED");
	return !same;
}
