/*
 * merge.c
 *	  Bring a group's staged rows into their tables.
 *
 * The result is that of applying the rows one at a time, in the input's order,
 * with foreign keys checked at the end.  So rejected rows are set aside first,
 * and only then is it decided which of several rows with one key wins.  If the
 * statement meets a row that may be skipped, that takes another round.
 */
#include "loader/merge/merge.h"

#include <stdio.h>

#include "loader/merge/aside.h"
#include "loader/merge/duplicates.h"
#include "loader/merge/forecast.h"
#include "loader/merge/orphans.h"
#include "loader/merge/preflight.h"
#include "loader/merge/sift.h"
#include "loader/run/appname.h"
#include "loader/run/minrows.h"

/*
 * The settings for joins of whole tables, which may take as much memory as an
 * index build.  Compiling the long expressions would cost more than it saves,
 * and a small sample tells the planner enough of the staged rows.
 */
/* clang-format off */
#define BYTES_OF(name) "pg_catalog.pg_size_bytes(pg_catalog.current_setting('" name "'))"

static const char settings_sql[] =
	"SET LOCAL jit = off; SET LOCAL default_statistics_target = 10; "
	"SELECT pg_catalog.set_config('work_mem', "
	"  pg_catalog.current_setting('maintenance_work_mem'), true) "
	"WHERE " BYTES_OF("work_mem") " OPERATOR(pg_catalog.<) " BYTES_OF("maintenance_work_mem");
/* clang-format on */

typedef enum Round
{
	ROUND_MERGED,
	ROUND_AGAIN,
	ROUND_FAILED
} Round;

/* Is the column in any of these keys? */
static bool
is_in_any(const KeyList *list, int column)
{
	for (size_t i = 0; i < list->keys.count; i++)
		if (key_has_column(&list->keys.items[i], column))
			return true;
	return false;
}

/* Give the planner statistics on the staged columns that joins may use. */
static bool
analyze(const Merge *merge, LoadError *err)
{
	Buffer sql = {0};
	bool ok;

	buffer_printf(&sql, "ANALYZE %s (" PLACE, merge->rows);
	for (int i = 0; i < merge->target->ncolumns; i++)
		if (is_in_any(&merge->unique, i) || is_in_any(&merge->foreign, i))
			buffer_printf(&sql, ", %s", merge->target->columns[i].quoted_name);
	buffer_printf(&sql, ")");
	ok = connection_execute(merge->leader, sql.data, err);
	buffer_free(&sql);
	return ok;
}

/* Enter the phase, and set the session up for the statement. */
static bool
begin(Group group, LoadError *err)
{
	Connection *leader = group.loads[0].run->leader;
	bool ok;

	progress_set_phase(PHASE_MERGE);
	ok = appname_show(&group.loads[0], leader, PHASE_MERGE, err) &&
		 connection_execute(leader, settings_sql, err) &&
		 statement_set_up(leader, err);
	for (int i = 0; ok && i < group.count; i++)
		ok = analyze(group.loads[i].merge, err);
	return ok;
}

/* Report all the rows that were set aside. */
static bool
report_skipped(Group group, LoadError *err)
{
	for (int i = 0; i < group.count; i++)
		if (!aside_report(group.loads[i].merge, err))
			return false;
	return true;
}

/* Set the orphans aside, and see that enough rows are left. */
static bool
weed(Group group, LoadError *err)
{
	LoadError ignored;

	if (!orphans_set_aside(group, err))
		return false;
	for (int i = 0; i < group.count; i++)
		if (!minrows_check(&group.loads[i], err))
		{
			(void) report_skipped(group, &ignored);
			return false;
		}
	return true;
}

/* Leave each key with one staged row, and make ready to update by it. */
static bool
prepare_updates(Group group, LoadError *err)
{
	for (int i = 0; i < group.count; i++)
	{
		Merge *merge = group.loads[i].merge;

		group.loads[i].summary.skipped = 0;
		if (merge->options->on_conflict == REMEDY_UPDATE &&
			(!duplicates_drop_repeats(merge, merge->key, err) ||
			 !preflight_await_writers(merge, err) ||
			 !preflight_check_identities(merge, err)))
			return false;
	}
	return true;
}

/* Is it a failure on a key, which rows in another order might not have had? */
static bool
is_clash(const Failure *failure)
{
	return strcmp(failure->error.sqlstate, SQLSTATE_UNIQUE) == 0 ||
		   strcmp(failure->error.sqlstate, SQLSTATE_EXCLUSION) == 0;
}

/*
 * Run the statement.  An update may take the value of a second unique key that
 * an earlier line has given up, so after a clash the input's order is tried.
 * That way needs whole rows, as INSERT does; if they lack a value, the clash is
 * what to report.
 */
static Attempt
attempt_statement(Statement *statement, Failure *failure)
{
	Attempt attempt = statement_attempt(statement, failure);
	Failure clash;

	if (attempt != ATTEMPT_UNDONE || statement->in_order ||
		failure->merge == NULL || !is_clash(failure) ||
		failure->merge->options->on_conflict != REMEDY_UPDATE)
		return attempt;
	clash = *failure;
	statement->in_order = true;
	attempt = statement_attempt(statement, failure);
	if (attempt == ATTEMPT_UNDONE &&
		strcmp(failure->error.sqlstate, SQLSTATE_NOT_NULL) == 0)
		*failure = clash;
	return attempt;
}

/* Make a failure the load's error, with its place in the input if it has one.
 */
static void
explain(Group group, const Failure *failure, LoadError *err)
{
	*err = failure->error;
	if (failure->merge != NULL)
	{
		(void) aside_locate(failure->merge, failure->place, err);
		if (!failure->origin.nested)
			error_column(err, failure->origin.column);
	}
	else if (strcmp(err->sqlstate, SQLSTATE_FOREIGN_KEY) == 0)
		orphans_locate(group, &failure->origin, err);
}

/*
 * Deal with a failure that has been undone: set aside the bad rows that
 * --max-errors excuses, or else explain it.
 */
static Round
recover(const Statement *statement, const Failure *failure, LoadError *err)
{
	Group group = statement->group;
	const Run *run = group.loads[0].run;
	uint64_t allowance = rejects_allowance(run->rejects);
	Sifting sifting = {0};
	bool ok = true;

	for (int i = 0; i < group.count; i++)
		allowance -= group.loads[i].merge->nbad;
	if (failure->merge != NULL && run->options->max_errors > 0)
		ok = sift_collect(statement, failure,
						  allowance + (allowance < UINT64_MAX), &sifting, err);
	if (ok && sifting.places.count == 0)
	{
		explain(group, failure, err);
		ok = false;
	}

	/* This brings back the rows that had lost to a bad one with their key. */
	for (int i = 0; i < group.count; i++)
		group.loads[i].summary.skipped = 0;
	ok = ok &&
		 connection_execute(run->leader, "ROLLBACK TO round; RELEASE round",
							err) &&
		 sift_set_aside(&sifting, err) &&
		 (sifting.places.count <= allowance || report_skipped(group, err));
	sift_free(&sifting);
	return ok ? ROUND_AGAIN : ROUND_FAILED;
}

/* Make one attempt to merge the rows that are still staged. */
static Round
run_round(Group group, LoadError *err)
{
	Connection *leader = group.loads[0].run->leader;
	Statement statement = {.group = group};
	Failure failure;

	if (!weed(group, err) ||
		!connection_execute(leader, "SAVEPOINT round", err) ||
		!prepare_updates(group, err))
		return ROUND_FAILED;
	switch (attempt_statement(&statement, &failure))
	{
		case ATTEMPT_SUCCEEDED:
			return connection_execute(leader, "RELEASE round", err)
					   ? ROUND_MERGED
					   : ROUND_FAILED;
		case ATTEMPT_UNDONE:
			return recover(&statement, &failure, err);
		default:
			*err = failure.error;
			return ROUND_FAILED;
	}
}

/* Complete a table's summary, which so far describes its staging table. */
static void
summarize(TableLoad *load)
{
	Summary *summary = &load->summary;
	Remedy remedy = load->run->options->on_conflict;

	summary->rows = summary->inserted + summary->updated;
	if (remedy == REMEDY_SKIP)
		summary->skipped = summary->good - summary->rows;
	else if (remedy == REMEDY_UPDATE)
		summary->unchanged = summary->good - summary->skipped - summary->rows;
	summary->frozen = summary->exclusive = false;
	snprintf(summary->wal, sizeof(summary->wal), "%s",
			 load->target->unlogged ? "none" : "rows");
}

/* Account for all the rows, and drop the temporary objects. */
static bool
end(Group group, LoadError *err)
{
	Connection *leader = group.loads[0].run->leader;
	bool ok;

	for (int i = 0; i < group.count; i++)
		summarize(&group.loads[i]);
	ok = report_skipped(group, err) && statement_tear_down(leader, err);
	for (int i = 0; ok && i < group.count; i++)
		ok = connection_executef(leader, err, "DROP TABLE %s, %s",
								 group.loads[i].merge->rows,
								 group.loads[i].merge->aside);
	return ok;
}

bool
merge_apply(TableLoad *loads, int nloads, LoadError *err)
{
	Group group = {loads, nloads};
	Round round = begin(group, err) ? ROUND_AGAIN : ROUND_FAILED;

	while (round == ROUND_AGAIN)
		round = run_round(group, err);
	return round == ROUND_MERGED && end(group, err);
}

bool
merge_foresee(TableLoad *loads, int nloads, LoadError *err)
{
	Group group = {loads, nloads};
	bool ok = begin(group, err) &&
			  statement_explain(&(Statement){.group = group}, err) &&
			  weed(group, err);

	for (int i = 0; ok && i < nloads; i++)
		ok = forecast_counts(loads[i].merge, err) &&
			 (loads[i].run->options->on_conflict != REMEDY_UPDATE ||
			  preflight_check_identities(loads[i].merge, err));
	return ok && end(group, err);
}
