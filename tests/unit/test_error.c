/*
 * test_error.c
 *	  Errors as values, and input made safe to show.
 */
#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "unit.h"

START_TEST(a_new_error_forgets_the_old_one)
{
	LoadError err;

	error_set(&err, "first");
	error_hint(&err, "A hint.");
	error_column(&err, "price");
	errno = ENOENT;
	ck_assert(!error_set_errno(&err, "could not open \"%s\"", "x"));
	ck_assert_str_eq(err.message,
					 "could not open \"x\": No such file or directory");
	ck_assert_str_eq(err.hint, "");
	ck_assert_str_eq(err.column, "");
	ck_assert_int_eq(err.outcome, OUTCOME_FAILED);
}
END_TEST

START_TEST(escaped_text_fits_and_has_no_control_characters)
{
	Random rng = {1};

	for (int round = 0; round < 2000; round++)
	{
		char input[48];
		char shown[64];
		size_t len = random_below(&rng, sizeof(input) + 1);
		size_t room = random_between(&rng, 16, sizeof(shown));

		for (size_t i = 0; i < len; i++)
			input[i] = (char) random_next(&rng);
		error_escape(shown, room, input, len);
		ck_assert_uint_lt(strlen(shown), room);
		for (const char *c = shown; *c != '\0'; c++)
			ck_assert((unsigned char) *c >= ' ' && *c != 0x7F);
	}
}
END_TEST

START_TEST(a_word_for_the_shell_needs_no_further_escapes)
{
	static const char *const words[][2] = {
		{"", "''"},
		{"it's \\ é", "'it'\\''s \\ é'"},
		{"a\nb'\\", "$'a\\x0ab\\x27\\x5c'"},
		{"é\xe4\xc2\x85", "$'é\\xe4\\xc2\\x85'"},
	};

	for (size_t i = 0; i < lengthof_array(words); i++)
	{
		Buffer quoted = {0};

		error_quote_for_shell(&quoted, words[i][0], strlen(words[i][0]));
		ck_assert_str_eq(quoted.data, words[i][1]);
		buffer_free(&quoted);
	}
}
END_TEST

Suite *
test_suite(void)
{
	Suite *suite = suite_create("error");
	TCase *tests = tcase_create("error");

	tcase_add_test(tests, a_new_error_forgets_the_old_one);
	tcase_add_test(tests, escaped_text_fits_and_has_no_control_characters);
	tcase_add_test(tests, a_word_for_the_shell_needs_no_further_escapes);
	suite_add_tcase(suite, tests);
	return suite;
}
