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

#include "loader/stage/aside.h"
#include "loader/merge/duplicates.h"
#include "loader/merge/forecast.h"
#include "loader/merge/orphans.h"
#include "loader/merge/partitions.h"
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
		 attempt_set_up(leader, err);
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

/* Set the orphans aside, and see that what is left may be merged. */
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
	for (int i = 0; i < group.count; i++)
		if (!preflight_check_spared(group.loads[i].merge, err))
			return false;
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
 * After an update, put back the staged rows that have strayed.  "before" is the
 * result of snapshot_sql before it.  Putting a row back may set off the action
 * of a key in a further table, but no chain of those is longer than the group.
 */
static Attempt
put_back_strays(Group group, const PGresult *before, Failure *failure)
{
	PGresult *after = connection_query(group.loads[0].run->leader, snapshot_sql,
									   0, NULL, &failure->error);
	bool others_wrote = after != NULL && strcmp(PQgetvalue(before, 0, 0),
												PQgetvalue(after, 0, 0)) != 0;
	Attempt attempt = after != NULL ? ATTEMPT_SUCCEEDED : ATTEMPT_FATAL;
	bool found = true;

	PQclear(after);
	for (int i = 0; attempt == ATTEMPT_SUCCEEDED && found && i < group.count;
		 i++)
	{
		if (!statement_find_strays(group, others_wrote && i == 0, &found,
								   &failure->error))
			return ATTEMPT_FATAL;
		if (found)
			attempt = attempt_run(
				&(Statement){group, WAY_GUARDED, .is_sequel = true}, failure);
	}
	return attempt;
}

/* Run the statement, in the way that it has. */
static Attempt
attempt_way(const Statement *statement, Failure *failure)
{
	const Run *run = statement->group.loads[0].run;
	PGresult *before =
		connection_query(run->leader, snapshot_sql, 0, NULL, &failure->error);
	Attempt attempt =
		before != NULL ? attempt_run(statement, failure) : ATTEMPT_FATAL;

	if (attempt == ATTEMPT_SUCCEEDED &&
		run->options->on_conflict == REMEDY_UPDATE)
		attempt = put_back_strays(statement->group, before, failure);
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

	if (failure->is_final ||
		statement->group.loads[0].run->options->on_conflict != REMEDY_UPDATE)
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

/*
 * Make a failure the load's error, with its place in the input if it has one.
 * Returns the orphan, if that is the cause.
 */
static Orphan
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
		return orphans_locate(group, &failure->origin, err);
	return (Orphan){0};
}

/* Undo a round, which brings back the rows that had lost to others. */
static bool
undo_round(Group group, LoadError *err)
{
	for (int i = 0; i < group.count; i++)
		group.loads[i].summary.skipped = 0;
	return connection_execute(group.loads[0].run->leader,
							  "ROLLBACK TO round; RELEASE round", err);
}

/* Return how many more rows may be set aside as bad, or -1 if too many are. */
static int64_t
count_allowance(Group group)
{
	uint64_t left = rejects_allowance(group.loads[0].run->rejects);
	int64_t allowance = left < INT64_MAX ? (int64_t) left : INT64_MAX;

	for (int i = 0; i < group.count; i++)
		allowance -= (int64_t) group.loads[i].merge->nbad;
	return allowance >= 0 ? allowance : -1;
}

/*
 * Set aside the failure's row and others like it, if --max-errors excuses it.
 * If not, *err stays as it is.
 */
static bool
skip_bad_rows(const Statement *statement, const Failure *failure,
			  LoadError *err)
{
	Group group = statement->group;
	Sifting sifting = {0};
	bool ok;

	if (partitions_may_explain(failure))
		return undo_round(group, err) &&
			   partitions_set_aside(failure->merge, err);
	ok = sift_collect(statement, failure, (uint64_t) count_allowance(group) + 1,
					  &sifting, err) &&
		 sifting.places.count > 0 && undo_round(group, err) &&
		 sift_set_aside(&sifting, err);
	sift_free(&sifting);
	return ok;
}

/*
 * Deal with a failure that has been undone: set aside what the options excuse,
 * or else make it the load's error.
 */
static Round
recover(const Statement *statement, const Failure *failure, LoadError *err)
{
	Group group = statement->group;
	const LoadOptions *options = group.loads[0].run->options;
	Orphan orphan = explain(group, failure, err);
	bool ok = false;

	if (failure->is_final)
		return ROUND_FAILED;
	if (orphan.merge != NULL && options->on_orphan == REMEDY_SKIP)
		ok = undo_round(group, err) && orphans_set_aside_like(orphan, err);
	else if (failure->merge != NULL && options->max_errors > 0)
		ok = skip_bad_rows(statement, failure, err) &&
			 (count_allowance(group) >= 0 || report_skipped(group, err));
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
	uint64_t napplied = summary->good - summary->skipped;

	/* A row that was put back may have been counted twice. */
	if (summary->inserted > napplied)
		summary->inserted = napplied;
	if (summary->updated > napplied - summary->inserted)
		summary->updated = napplied - summary->inserted;
	summary->rows = summary->inserted + summary->updated;
	if (remedy == REMEDY_SKIP)
		summary->skipped = summary->good - summary->rows;
	else if (remedy == REMEDY_UPDATE)
		summary->unchanged = napplied - summary->rows;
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
	ok = report_skipped(group, err) && attempt_tear_down(leader, err);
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
	bool ok =
		begin(group, err) && attempt_plan(&(Statement){.group = group}, err);

	for (int i = 0; ok && i < nloads; i++)
		ok = partitions_set_aside(loads[i].merge, err);
	ok = ok && (count_allowance(group) >= 0 || report_skipped(group, err)) &&
		 weed(group, err);
	for (int i = 0; ok && i < nloads; i++)
		ok = forecast_counts(loads[i].merge, err) &&
			 (loads[i].run->options->on_conflict != REMEDY_UPDATE ||
			  preflight_check_identities(loads[i].merge, err));
	return ok && end(group, err);
}
