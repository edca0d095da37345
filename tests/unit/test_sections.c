/*
 * test_sections.c
 *	  A client reads a description that has grown, or else refuses it.
 */
#include "loader/protocol/sections.h"
#include "unit.h"

#define UNKNOWN_REQUIRED (SECTION_FIRST_OPTIONAL - 1)

/* Each section has its tag as its first field, and "nmore" further ones. */
static Buffer
write_sections(const int *tags, int nmore)
{
	Buffer out = {0};
	Buffer fields = {0};

	for (; *tags != 0; tags++)
	{
		for (int i = 0; i <= nmore; i++)
			message_put_word(&fields, *tags + i);
		sections_put(&out, (SectionTag) *tags, &fields);
	}
	buffer_free(&fields);
	return out;
}

/* Read it as a client that knows two sections, with a field each. */
static bool
is_understood(const char *bytes, size_t len)
{
	Sections sections = {.rest = {bytes, bytes + len, false}, .tagged = true};
	int32_t root = message_get_word(sections_enter(&sections, SECTION_ROOT));
	int32_t zone = message_get_word(sections_enter(&sections, SECTION_ZONE));
	LoadError err;

	if (!sections_check(&sections, &err))
		return false;
	ck_assert(root == SECTION_ROOT && zone == SECTION_ZONE);
	return true;
}

static const struct
{
	int tags[7];
	int nmore;
	bool understood;
} examples[] = {
	{{SECTION_ROOT, SECTION_ZONE}, 0, true},
	{{SECTION_ROOT, SECTION_ZONE}, 3, true},
	{{1000, SECTION_ROOT, 1001, 2000, SECTION_ZONE, 1000}, 1, true},
	{{SECTION_ROOT, SECTION_ZONE}, -1, false},
	{{SECTION_ROOT}, 0, false},
	{{SECTION_ZONE, SECTION_ROOT}, 0, false},
	{{SECTION_ROOT, UNKNOWN_REQUIRED, SECTION_ZONE}, 0, false},
	{{SECTION_ROOT, SECTION_ZONE, UNKNOWN_REQUIRED}, 0, false},
};

START_TEST(only_what_is_optional_is_passed_over)
{
	Buffer bytes = write_sections(examples[_i].tags, examples[_i].nmore);

	ck_assert(is_understood(bytes.data, bytes.len) == examples[_i].understood);
	buffer_free(&bytes);
}
END_TEST

START_TEST(every_truncation_is_refused)
{
	Buffer bytes =
		write_sections((int[]){SECTION_ROOT, 1000, SECTION_ZONE, 0}, 1);

	for (size_t len = 0; len < bytes.len; len++)
		ck_assert(!is_understood(bytes.data, len));
	buffer_free(&bytes);
}
END_TEST

Suite *
test_suite(void)
{
	Suite *suite = suite_create("sections");
	TCase *tests = tcase_create("sections");

	tcase_add_loop_test(tests, only_what_is_optional_is_passed_over, 0,
						lengthof_array(examples));
	tcase_add_test(tests, every_truncation_is_refused);
	suite_add_tcase(suite, tests);
	return suite;
}
