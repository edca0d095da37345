/*
 * test_pagebuffers.c
 *	  Each tuple reaches its target once, in full pages and within the budget.
 */
#include "base/memory.h"
#include "base/protocol.h"
#include "loader/direct/pagebuffers.h"
#include "unit.h"

#define NUM_TARGETS 300

/* Eight of these fill a page. */
#define TUPLE_BYTES 1000
#define TUPLES_PER_PAGE 8

/* What a test's tuple starts with. */
typedef struct Label
{
	int target;
	int number; /* among its target's, from 0 */
} Label;

typedef struct Tally
{
	int nadded;
	int nreceived;
	int64_t sum; /* of the numbers received */
	int npages;
} Tally;

static Tally tallies[NUM_TARGETS];
static int longest_range;
static bool in_order = true;

static bool
receive(void *arg, int target, const char *pages, int npages, LoadError *err)
{
	static const char zeros[RANGE_PAD_BYTES];
	Tally *tally = &tallies[target];

	if (arg != NULL)
		return error_set(err, "%s", (const char *) arg);
	ck_assert(npages >= 1 && npages <= RANGE_MAX_PAGES);
	ck_assert_mem_eq(pages - RANGE_PAD_BYTES, zeros, RANGE_PAD_BYTES);
	longest_range = npages > longest_range ? npages : longest_range;
	tally->npages += npages;

	for (const char *page = pages; npages-- > 0; page += PAGE_BYTES)
		for (int i = 0; i < page_count_tuples(page); i++)
		{
			Label label;

			memcpy(&label, page_get_tuple(page, i).data, sizeof(label));
			if (label.target != target)
				ck_abort_msg("a tuple of %d went to %d", label.target, target);
			in_order &= label.number == tally->nreceived++;
			tally->sum += label.number;
		}
	return true;
}

static bool
add(PageBuffers *buffers, int target, LoadError *err)
{
	static char bytes[TUPLE_BYTES];

	memcpy(bytes, &(Label){target, tallies[target].nadded++}, sizeof(Label));
	return pagebuffers_add(buffers, target, (Tuple){bytes, TUPLE_BYTES}, err);
}

static void
assert_all_arrived_in_fewest_pages(void)
{
	for (const Tally *tally = tallies; tally < tallies + NUM_TARGETS; tally++)
	{
		ck_assert_int_eq(tally->nreceived, tally->nadded);
		ck_assert_int_eq(tally->sum,
						 (int64_t) tally->nadded * (tally->nadded - 1) / 2);
		ck_assert_int_eq(tally->npages, (tally->nadded + TUPLES_PER_PAGE - 1) /
											TUPLES_PER_PAGE);
	}
}

/* Rows for one target; spread over all; and sorted, which leaves ranges idle.
 */
START_TEST(tuples_arrive_in_order_within_the_budget)
{
	PageBuffers buffers = pagebuffers_make(NUM_TARGETS, receive, NULL);
	Random rng = {1};
	LoadError err;

	for (int i = 0; i < 120000; i++)
	{
		int target = _i == 0   ? 0
					 : _i == 1 ? (int) random_below(&rng, NUM_TARGETS)
							   : i / 3001;

		/* By the end, a range has its full length only if idle ones gave way.
		 */
		if (i == 110000)
			longest_range = 0;
		if (!add(&buffers, target, &err) ||
			buffers.total_capacity > BUDGET_PAGES + NUM_TARGETS)
			ck_abort_msg("tuple %d, with %d pages", i, buffers.total_capacity);
	}
	ck_assert(pagebuffers_send_all(&buffers, &err));
	assert_all_arrived_in_fewest_pages();
	ck_assert(in_order);
	ck_assert(_i == 1 || longest_range == RANGE_MAX_PAGES);
	pagebuffers_free(&buffers);
}
END_TEST

START_TEST(merging_leaves_one_part_filled_page_for_each_target)
{
	PageBuffers workers[3];
	Random rng = {2};
	LoadError err;

	for (int i = 0; i < 3; i++)
		workers[i] = pagebuffers_make(NUM_TARGETS, receive, NULL);
	for (int i = 0; i < 9000; i++)
		ck_assert(add(&workers[random_below(&rng, 3)],
					  (int) random_below(&rng, NUM_TARGETS), &err));
	for (int i = 1; i < 3; i++)
	{
		ck_assert(pagebuffers_send_full(&workers[i], &err));
		ck_assert(pagebuffers_merge(&workers[0], &workers[i], &err));
	}
	ck_assert(pagebuffers_send_all(&workers[0], &err));
	assert_all_arrived_in_fewest_pages();
	for (int i = 0; i < 3; i++)
		pagebuffers_free(&workers[i]);
}
END_TEST

START_TEST(a_fillfactor_keeps_room_on_each_page)
{
	PageBuffers buffers = pagebuffers_make(1, receive, NULL);
	LoadError err;

	buffers.ranges[0].reserve_bytes = PAGE_BYTES / 2;
	for (int i = 0; i < 40; i++)
		ck_assert(add(&buffers, 0, &err));
	ck_assert(pagebuffers_send_all(&buffers, &err));
	ck_assert_int_eq(tallies[0].npages, 10);
	pagebuffers_free(&buffers);
}
END_TEST

START_TEST(a_failure_to_send_is_passed_on)
{
	PageBuffers buffers = pagebuffers_make(1, receive, "no way out");
	LoadError err;

	while (add(&buffers, 0, &err))
		ck_assert_int_le(tallies[0].nadded,
						 (intmax_t) RANGE_MAX_PAGES * TUPLES_PER_PAGE);
	ck_assert_str_eq(err.message, "no way out");
	pagebuffers_free(&buffers);
}
END_TEST

Suite *
test_suite(void)
{
	Suite *suite = suite_create("pagebuffers");
	TCase *tests = tcase_create("pagebuffers");

	tcase_add_loop_test(tests, tuples_arrive_in_order_within_the_budget, 0, 3);
	tcase_add_test(tests, merging_leaves_one_part_filled_page_for_each_target);
	tcase_add_test(tests, a_fillfactor_keeps_room_on_each_page);
	tcase_add_test(tests, a_failure_to_send_is_passed_on);
	suite_add_tcase(suite, tests);
	return suite;
}
