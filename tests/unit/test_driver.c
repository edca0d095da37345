/*
 * test_driver.c
 *	  The driver calls each step in its order, and stops rightly at any of them.
 *
 * The methods, the sink and the transaction here only write down that they were
 * called.  What the real ones do is for the integration tests.
 */
#include "loader/display/progress.h"
#include "loader/driver.h"
#include "loader/stage/staging.h"
#include "loader/reject/rejects.h"
#include "loader/run/minrows.h"
#include "loader/run/tablelock.h"
#include "loader/run/transaction.h"
#include "loader/tables/job.h"
#include "unit.h"

static Buffer calls;
static const char *failing = "";   /* the call that fails */
static const char *declining = ""; /* the call that declines */
static TableLoad tables[4];
static const char *staging = "...."; /* by table: staged, or a group's End */

/* Write down a call, such as "copy.load:1".  The load may be NULL. */
static Verdict
note(const char *step, const TableLoad *load, bool by_method, LoadError *err)
{
	size_t start = calls.len;
	Verdict verdict = METHOD_SERVES;

	buffer_printf(&calls, "%s%s%s", by_method ? load->method->name : "",
				  by_method ? "." : "", step);
	if (load != NULL)
		buffer_printf(&calls, ":%d", (int) (load - tables));
	if (strcmp(calls.data + start, failing) == 0)
		verdict = METHOD_FAILS;
	if (strcmp(calls.data + start, declining) == 0)
		verdict = METHOD_DECLINES;
	if (verdict != METHOD_SERVES)
		error_set(err, "%s", calls.data + start);
	buffer_printf(&calls, " ");
	return verdict;
}

#define DEFINE_STEP(name, by_method) \
	static bool name##_step(TableLoad *load, LoadError *err) \
	{ \
		return note(#name, load, by_method, err) == METHOD_SERVES; \
	}

DEFINE_STEP(load, true)
DEFINE_STEP(finish, true)
DEFINE_STEP(admit, false)
DEFINE_STEP(check, false)
DEFINE_STEP(seal, false)

static Verdict
assess(TableLoad *load, LoadError *err)
{
	return note("assess", load, true, err);
}

static Verdict
prepare(TableLoad *load, LoadError *err)
{
	return note("prepare", load, true, err);
}

static void
release(TableLoad *load)
{
	LoadError unused;

	note("release", load, true, &unused);
}

bool
transaction_begin(Transaction *transaction, LoadError *err)
{
	(void) transaction;
	return note("BEGIN", NULL, false, err) == METHOD_SERVES;
}

bool
transaction_commit(Transaction *transaction, LoadError *err)
{
	(void) transaction;
	return note("COMMIT", NULL, false, err) == METHOD_SERVES;
}

void
transaction_end(Transaction *transaction)
{
	(void) transaction;
	buffer_printf(&calls, "END ");
}

bool
tablelock_take_all(const TableLoad *loads, int nloads, LoadError *err)
{
	(void) loads, (void) nloads;
	return note("LOCK", NULL, false, err) == METHOD_SERVES;
}

bool
rejects_flush(Rejects *rejects, LoadError *err)
{
	(void) rejects;
	return note("flush", NULL, false, err) == METHOD_SERVES;
}

bool
job_open_input(TableLoad *load, LoadError *err)
{
	return note("open", load, false, err) == METHOD_SERVES;
}

void
job_close_input(TableLoad *load)
{
	(void) load;
}

bool
minrows_check(const TableLoad *load, LoadError *err)
{
	return note("count", load, false, err) == METHOD_SERVES;
}

bool
staging_begin(TableLoad *load, LoadError *err)
{
	return note("stage", load, false, err) == METHOD_SERVES;
}

bool
staging_end(TableLoad *load, LoadError *err)
{
	return note("staged", load, false, err) == METHOD_SERVES;
}

void
staging_explain(LoadError *err)
{
	(void) err;
}

static bool
merge(TableLoad *group, int nloads, LoadError *err)
{
	for (int i = 0; i < nloads; i++)
		if (note("merge", &group[i], false, err) != METHOD_SERVES)
			return false;
	return true;
}

void
progress_notice(bool warning, const char *message)
{
	buffer_printf(&calls, "(%s%s) ", warning ? "warning: " : "", message);
}

static const Method direct = {"direct",	   assess, prepare, load_step,
							  finish_step, NULL,   release};
static const Method copy = {"copy",		 assess, prepare, load_step,
							finish_step, NULL,	 release};
static const Method parallel = {"parallel",	 assess, prepare, load_step,
								finish_step, NULL,	 release};
static const Methods methods = {&direct, NULL, &copy, &parallel};
static const Sink storing = {&methods, &methods,  admit_step, check_step,
							 merge,	   seal_step, NULL};
static const Sink dry = {&methods, &methods, admit_step, check_step,
						 merge,	   NULL,	 NULL};

static bool
drive(const Sink *sink, LoadOptions options, int nloads, LoadError *err)
{
	static Table plain;
	static LoadOptions kept;
	static Run run;

	kept = options;
	run = (Run){.options = &kept, .is_compound = nloads > 1};
	calls.len = 0;
	for (int i = 0; i < nloads; i++)
		tables[i] = (TableLoad){.run = &run,
								.table = &plain,
								.options = options,
								.is_staged = staging[i] != '.',
								.ends_group = staging[i] == 'E'};
	return driver_run(sink, &run, tables, nloads, err);
}

/*
 * Every call that can fail, when the second of two tables is staged by COPY,
 * and what is then left to release.
 */
static const char *const steps[][2] = {
	{"BEGIN", ""},
	{"LOCK", ""},
	{"open:0", ""},
	{"admit:0", ""},
	{"direct.assess:0", "direct.release:0 "},
	{"direct.prepare:0", "direct.release:0 "},
	{"direct.load:0", "direct.release:0 "},
	{"direct.finish:0", "direct.release:0 "},
	{"count:0", ""},
	{"check:0", ""},
	{"admit:1", ""},
	{"stage:1", ""},
	{"copy.assess:1", "copy.release:1 "},
	{"copy.prepare:1", "copy.release:1 "},
	{"copy.load:1", "copy.release:1 "},
	{"copy.finish:1", "copy.release:1 "},
	{"check:1", ""},
	{"staged:1", ""},
	{"merge:1", ""},
	{"flush", ""},
	{"seal:0", ""},
	{"seal:1", ""},
	{"COMMIT", ""}};

START_TEST(two_tables_share_one_transaction_with_their_own_methods)
{
	LoadError err;

	declining = "direct.assess:1";
	ck_assert(drive(&storing, (LoadOptions){0}, 2, &err));
	ck_assert_str_eq(
		calls.data,
		"BEGIN LOCK open:0 admit:0 direct.assess:0 direct.prepare:0 "
		"direct.load:0 direct.finish:0 direct.release:0 count:0 check:0 "
		"open:1 admit:1 direct.assess:1 "
		"(using COPY, because direct.assess:1) direct.release:1 copy.assess:1 "
		"copy.prepare:1 copy.load:1 copy.finish:1 copy.release:1 count:1 check:1 "
		"flush seal:0 seal:1 COMMIT END ");
	ck_assert_str_eq(tables[0].summary.reason, "");
	ck_assert_str_eq(tables[1].summary.method, "copy");
	ck_assert_str_eq(tables[1].summary.reason, "direct.assess:1");
}
END_TEST

START_TEST(each_group_is_merged_after_its_last_table)
{
	LoadError err;

	staging = "sE.E";
	ck_assert(drive(&storing, (LoadOptions){0}, 4, &err));
	ck_assert_ptr_nonnull(strstr(calls.data, "staged:0 open:1"));
	ck_assert_ptr_nonnull(
		strstr(calls.data, "staged:1 merge:0 merge:1 open:2"));
	ck_assert_ptr_nonnull(strstr(calls.data, "check:2 open:3 admit:3 stage:3"));
	ck_assert_ptr_nonnull(strstr(calls.data, "staged:3 merge:3 flush"));
}
END_TEST

START_TEST(after_a_failure_all_is_released_and_nothing_else_is_done)
{
	Buffer expected = {0};
	LoadError err;

	declining = "direct.assess:1";
	staging = ".E";
	failing = steps[_i][0];
	ck_assert(!drive(&storing, (LoadOptions){0}, 2, &err));
	ck_assert_str_eq(err.message, failing);

	buffer_printf(&expected, "%s %sEND ", failing, steps[_i][1]);
	ck_assert_str_eq(strstr(calls.data, failing), expected.data);
	buffer_free(&expected);
}
END_TEST

START_TEST(copy_takes_over_a_table_that_has_changed)
{
	LoadError err;

	declining = "direct.prepare:0";
	ck_assert(drive(&storing, (LoadOptions){0}, 1, &err));
	ck_assert_str_eq(
		strstr(calls.data, "BEGIN"),
		"BEGIN direct.prepare:0 END (using COPY, because direct.prepare:0) "
		"direct.release:0 copy.assess:0 BEGIN copy.prepare:0 copy.load:0 "
		"copy.finish:0 copy.release:0 count:0 check:0 flush seal:0 COMMIT END ");

	/* For a later table, starting afresh would lose the earlier one's rows. */
	declining = "direct.prepare:1";
	ck_assert(drive(&storing, (LoadOptions){0}, 2, &err));
	ck_assert_ptr_nonnull(strstr(calls.data, "copy.finish:1"));
	ck_assert_ptr_eq(strstr(calls.data, "END"), calls.data + calls.len - 4);
}
END_TEST

START_TEST(options_may_insist_on_a_direct_load)
{
	LoadOptions options = _i % 2 ? (LoadOptions){.method = METHOD_DIRECT}
								 : (LoadOptions){.wal = CHOICE_OFF};
	LoadError err;

	declining = _i / 2 ? "direct.prepare:0" : "direct.assess:0";
	ck_assert(!drive(&storing, options, 1, &err));
	ck_assert_ptr_nonnull(strstr(err.message, "cannot load directly"));
	ck_assert_ptr_null(strstr(calls.data, "copy."));
	ck_assert_ptr_null(strstr(calls.data, "COMMIT"));
}
END_TEST

START_TEST(a_sink_that_stores_nothing_commits_nothing)
{
	LoadError err;

	ck_assert(
		drive(&dry, (LoadOptions){.method = METHOD_PARALLEL_COPY}, 1, &err));
	ck_assert_str_eq(
		calls.data,
		"open:0 admit:0 parallel.assess:0 BEGIN parallel.prepare:0 parallel.load:0 "
		"parallel.finish:0 parallel.release:0 count:0 check:0 flush END ");
	ck_assert_str_eq(tables[0].summary.reason, "--method=parallel was given");
}
END_TEST

Suite *
test_suite(void)
{
	Suite *suite = suite_create("driver");
	TCase *tests = tcase_create("driver");

	tcase_add_test(tests,
				   two_tables_share_one_transaction_with_their_own_methods);
	tcase_add_loop_test(
		tests, after_a_failure_all_is_released_and_nothing_else_is_done, 0,
		lengthof_array(steps));
	tcase_add_test(tests, each_group_is_merged_after_its_last_table);
	tcase_add_test(tests, copy_takes_over_a_table_that_has_changed);
	tcase_add_loop_test(tests, options_may_insist_on_a_direct_load, 0, 4);
	tcase_add_test(tests, a_sink_that_stores_nothing_commits_nothing);
	suite_add_tcase(suite, tests);
	return suite;
}
