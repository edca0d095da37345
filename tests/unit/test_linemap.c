/*
 * test_linemap.c
 *	  Each row of a COPY statement leads back to its file and line.
 */
#include <sys/resource.h>

#include "base/vector.h"
#include "loader/copyin/linemap.h"
#include "unit.h"

typedef struct Place
{
	const Source *source;
	uint64_t line;
} Place;

typedef VECTOR(Place) Places;

static const Source sources[2] = {{.name = "first"}, {.name = "second"}};
static LineMap map;

/* Add rows, of which about half start a new run. */
static Places
add_rows(uint64_t seed, size_t count)
{
	Random rng = {seed};
	Places places = {0};
	Place place = {sources, 0};

	for (size_t i = 0; i < count; i++)
	{
		if (random_below(&rng, 50) == 0)
			place.source = &sources[place.source == sources];
		place.line += 1 + random_below(&rng, 2);
		linemap_add(&map, place.source, place.line);
		vector_push(&places, place);
	}
	return places;
}

static void
assert_found(const Places *places, size_t row)
{
	uint64_t line = 0;

	ck_assert_ptr_eq(linemap_find(&map, row, &line),
					 places->items[row - 1].source);
	ck_assert_uint_eq(line, places->items[row - 1].line);
}

START_TEST(finds_each_row_whether_its_run_is_in_memory_or_not)
{
	Places places =
		add_rows((uint64_t) _i, _i == 0 ? 100 : (size_t) 7 * LINEMAP_RUNS);
	uint64_t line;

	ck_assert((map.older != NULL) == (_i > 0));
	for (size_t row = 1; row <= places.count; row += 1 + row / 100)
		assert_found(&places, row);
	assert_found(&places, places.count);
	ck_assert_ptr_null(linemap_find(&map, 0, &line));
	ck_assert_ptr_null(linemap_find(&map, places.count + 1, &line));

	linemap_clear(&map);
	ck_assert_ptr_null(linemap_find(&map, 1, &line));
	vector_free(&places);
}
END_TEST

START_TEST(consecutive_lines_take_one_run)
{
	uint64_t line;

	for (uint64_t row = 1; row <= 100000; row++)
		linemap_add(&map, sources, row + 3);
	ck_assert_int_eq(map.nruns, 1);
	ck_assert_ptr_eq(linemap_find(&map, 99999, &line), sources);
	ck_assert_uint_eq(line, 100002);
}
END_TEST

START_TEST(without_a_temporary_file_old_rows_are_unknown_but_never_wrong)
{
	struct rlimit limit;
	Places places;
	uint64_t line;

	ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
	ck_assert_int_eq(
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max}), 0);
	places = add_rows(7, (size_t) 3 * LINEMAP_RUNS);
	ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &limit), 0);

	ck_assert_ptr_null(linemap_find(&map, 1, &line));
	assert_found(&places, places.count);
	vector_free(&places);
}
END_TEST

Suite *
test_suite(void)
{
	Suite *suite = suite_create("linemap");
	TCase *tests = tcase_create("linemap");

	tcase_add_loop_test(
		tests, finds_each_row_whether_its_run_is_in_memory_or_not, 0, 3);
	tcase_add_test(tests, consecutive_lines_take_one_run);
	tcase_add_test(
		tests, without_a_temporary_file_old_rows_are_unknown_but_never_wrong);
	suite_add_tcase(suite, tests);
	return suite;
}
