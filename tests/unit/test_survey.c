/*
 * test_survey.c
 *	  A surveyed slice has the row ends that lexing all of it finds.
 */
#include "input/lex/survey.h"
#include "unit.h"

#define MAX_BYTES 600

static const Syntax syntaxes[] = {
	{.quote = '"', .escape = '"', .line_char = '\n'},
	{.quote = '"', .escape = '\\', .line_char = '\n'},
	{.line_char = '\n'},
	{.text_escapes = true, .line_char = '\n'},
};

/* Odd bytes are frequent in some slices, and missing from others. */
static size_t
fill(Random *rng, char *slice)
{
	size_t len = random_below(rng, 1 + random_below(rng, MAX_BYTES));
	uint32_t rarity = 1 + random_below(rng, 1 + random_below(rng, 200));

	for (size_t i = 0; i < len + STRIPE_BYTES; i++)
		slice[i] = random_below(rng, rarity) == 0
					   ? "\\\\\\\"."[random_below(rng, 5)]
					   : "xxxx..\n\n"[random_below(rng, 8)];
	return len;
}

START_TEST(agrees_with_the_lexer)
{
	const Syntax *syntax = &syntaxes[_i];
	Random rng = {(uint64_t) _i};
	char slice[MAX_BYTES + STRIPE_BYTES];
	Lexer lexer = {0};
	int nsurveyed = 0;

	for (int trial = 0; trial < 30000; trial++)
	{
		size_t len = fill(&rng, slice);
		Survey survey = survey_slice(syntax, slice, len);
		Lexer surveyed = lexer;
		RowEnds found =
			survey_find_row_ends(survey, syntax, &surveyed, slice, len);
		RowEnds expected =
			kernel_get()->find_row_ends(syntax, &lexer, slice, len, false);

		if (found.end != expected.end || found.nlines != expected.nlines ||
			found.at_marker != expected.at_marker ||
			(!found.at_marker && found.nlines_after != expected.nlines_after) ||
			memcmp(&surveyed, &lexer, sizeof(lexer)) != 0)
			ck_abort_msg("trial %d: \"%.*s\"", trial, (int) len, slice);
		nsurveyed += survey.len > 0;
	}
	ck_assert_int_gt(nsurveyed, 5000);
}
END_TEST

Suite *
test_suite(void)
{
	Suite *suite = suite_create("survey");
	TCase *tests = tcase_create("survey");

	tcase_add_loop_test(tests, agrees_with_the_lexer, 0,
						lengthof_array(syntaxes));
	suite_add_tcase(suite, tests);
	return suite;
}
