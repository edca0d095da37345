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
 * Compiling the statement's long expressions would cost more than it saves, and
 * a small sample tells the planner enough of the staged rows.
 */
static const char settings_sql[] =
	"SET LOCAL jit = off; SET LOCAL default_statistics_target = 10";

/* This stays the same for as long as no other transaction ends. */
static const char snapshot_sql[] = "SELECT pg_catalog.pg_current_snapshot()";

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

/* Leave each key with one staged row, and choose the way to update by it. */
static bool
prepare_updates(Statement *statement, LoadError *err)
{
	bool has_writers = false;

	for (int i = 0; i < statement->group.count; i++)
	{
		Merge *merge = statement->group.loads[i].merge;

		if (merge->options->on_conflict == REMEDY_UPDATE &&
			(!duplicates_drop_repeats(merge, merge->key, err) ||
			 !preflight_await_writers(merge, &has_writers, err) ||
			 !preflight_check_identities(merge, err)))
			return false;
	}
	statement->way = has_writers ? WAY_GUARDED : WAY_HASTY;
	return true;
}

/*
 * A row that another session has deleted during the statement may have been
 * neither updated nor inserted.  If any transaction has ended since "before",
 * which is a result of snapshot_sql, insert such rows now.
 */
static Attempt
insert_missing(Statement *statement, const PGresult *before, Failure *failure)
{
	PGresult *after = connection_query(statement->group.loads[0].run->leader,
									   snapshot_sql, 0, NULL, &failure->error);
	bool missing = false;
	bool ok = after != NULL &&
			  (strcmp(PQgetvalue(before, 0, 0), PQgetvalue(after, 0, 0)) == 0 ||
			   statement_find_missing(statement, &missing, &failure->error));

	PQclear(after);
	if (!missing)
		return ok ? ATTEMPT_SUCCEEDED : ATTEMPT_FATAL;
	return statement_attempt(
		&(Statement){statement->group, WAY_GUARDED, .is_sequel = true},
		failure);
}

/* Run the statement, in the way that it has. */
static Attempt
attempt_way(Statement *statement, Failure *failure)
{
	PGresult *before = connection_query(statement->group.loads[0].run->leader,
										snapshot_sql, 0, NULL, &failure->error);
	Attempt attempt =
		before != NULL ? statement_attempt(statement, failure) : ATTEMPT_FATAL;

	/* The sequel's savepoint would not undo the statement before it. */
	if (attempt == ATTEMPT_SUCCEEDED &&
		insert_missing(statement, before, failure) != ATTEMPT_SUCCEEDED)
		attempt = ATTEMPT_FATAL;
	PQclear(before);
	return attempt;
}

/*
 * Might the next way of updating succeed where this one has failed, or at least
 * name the row?  Not after a deadlock, a time-out or a lack of resources.
 */
static bool
may_do_better(const Statement *statement, const Failure *failure)
{
	const char *sqlstate = failure->error.sqlstate;

	if (statement->group.loads[0].run->options->on_conflict != REMEDY_UPDATE)
		return false;
	if (statement->way == WAY_HASTY)
		return strncmp(sqlstate, "40", 2) != 0 && sqlstate[0] != '5';
	return statement->way == WAY_GUARDED &&
		   (strcmp(sqlstate, SQLSTATE_UNIQUE) == 0 ||
			strcmp(sqlstate, SQLSTATE_EXCLUSION) == 0);
}

/*
 * Run the statement, and if need be try the slower ways.  The last is for an
 * update that takes the value of a second key which an earlier line gives up.
 * It needs whole rows, as INSERT does; if they lack a value, the clash of keys
 * is what to report.
 */
static Attempt
attempt_ways(Statement *statement, Failure *failure)
{
	Attempt attempt = attempt_way(statement, failure);

	while (attempt == ATTEMPT_UNDONE && may_do_better(statement, failure))
	{
		Failure clash = *failure;

		statement->way++;
		attempt = attempt_way(statement, failure);
		if (attempt == ATTEMPT_UNDONE && statement->way == WAY_IN_ORDER &&
			strcmp(failure->error.sqlstate, SQLSTATE_NOT_NULL) == 0)
			*failure = clash;
	}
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
		!prepare_updates(&statement, err))
		return ROUND_FAILED;
	switch (attempt_ways(&statement, &failure))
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
