/*
 * attempt.c
 *	  Run a merge's statement, and find the row at which it has failed.
 */
#include "loader/merge/attempt.h"

#include <stdlib.h>

#include "loader/server/interrupt.h"

bool
attempt_set_up(Connection *leader, LoadError *err)
{
	return connection_execute(
		leader, "CREATE SEQUENCE " MARKER_NAME " MINVALUE -9223372036854775807",
		err);
}

bool
attempt_tear_down(Connection *leader, LoadError *err)
{
	return connection_execute(leader, "DROP SEQUENCE " MARKER_NAME, err);
}

/*
 * Add the statement's result to the summaries.  Fails if rows may have been
 * deleted only because a trigger had changed their keys.
 */
static bool
take_counts(Group group, const PGresult *counts, LoadError *err)
{
#define COUNT(row) strtoull(PQgetvalue(counts, row, 0), NULL, 10)
	for (int n = 0; n < group.count; n++)
	{
		Summary *summary = &group.loads[n].summary;
		int first = group.count + n * NUM_COUNTS;

		if (COUNT(n) > 0 && COUNT(first + COUNT_CHANGED_KEYS) > 0)
		{
			error_set(err, "cannot tell which rows of %s the input lacks",
					  group.loads[n].target->name);
			error_detail(err,
						 "A trigger changes the keys of the input's rows.");
			error_hint(err, "Write the keys as the table has them.");
			return false;
		}
		summary->deleted += COUNT(n);
		summary->inserted +=
			COUNT(first + COUNT_INSERTED_FIRST) + COUNT(first + COUNT_INSERTED);
		summary->updated += COUNT(first + COUNT_UPDATED) +
							COUNT(first + COUNT_UPDATED_ON_CONFLICT);
	}
#undef COUNT
	return true;
}

/* After a failure, roll back to the savepoint, and read the marker. */
static Attempt
undo(Group group, Failure *failure)
{
	Connection *leader = group.loads[0].run->leader;
	PGresult *marker = NULL;
	LoadError ignored;
	int file;

	failure->origin = connection_error_origin(leader);
	if (interrupt_check(&ignored) &&
		strcmp(failure->error.sqlstate, SQLSTATE_CANCELED) != 0 &&
		connection_execute(leader, "ROLLBACK TO attempt; RELEASE attempt",
						   &ignored))
		marker = connection_query(leader, "SELECT " MARKER, 0, NULL, &ignored);
	if (marker == NULL)
		return ATTEMPT_FATAL;
	failure->place =
		(uint64_t) llabs(strtoll(PQgetvalue(marker, 0, 0), NULL, 10));
	PQclear(marker);

	file = (int) (failure->place >> PLACE_LINE_BITS);
	for (int n = 0; failure->place != 0 && n < group.count; n++)
		if (file >= group.loads[n].first_file)
			failure->merge = group.loads[n].merge;
	return ATTEMPT_UNDONE;
}

Attempt
attempt_run(const Statement *statement, Failure *failure)
{
	Group group = statement->group;
	const Run *run = group.loads[0].run;
	LoadError *err = &failure->error;
	bool is_trial = statement->last != 0;
	Buffer sql = {0};
	PGresult *counts;
	bool ok;

	failure->merge = NULL;
	failure->is_final = statement->is_sequel;
	if (!connection_execute(run->leader,
							"SAVEPOINT attempt; SELECT " SET_MARKER("0"), err))
		return ATTEMPT_FATAL;
	statement_write(statement, &sql);
	counts = connection_query(run->leader, sql.data, 0, NULL, err);
	buffer_free(&sql);

	/*
	 * If all the run's tables are in the group, check their deferred keys while
	 * the staged rows can still tell the line.
	 */
	if (counts == NULL ||
		(!is_trial && options_merge(run->options) &&
		 !connection_execute(run->leader, "SET CONSTRAINTS ALL IMMEDIATE",
							 err)))
	{
		PQclear(counts);
		return undo(group, failure);
	}
	ok = is_trial || take_counts(group, counts, err);
	PQclear(counts);
	return ok && connection_executef(run->leader, err, "%sRELEASE attempt",
									 is_trial ? "ROLLBACK TO attempt; " : "")
			   ? ATTEMPT_SUCCEEDED
			   : ATTEMPT_FATAL;
}

bool
attempt_plan(const Statement *statement, LoadError *err)
{
	Buffer sql = {0};
	bool ok;

	buffer_printf(&sql, "EXPLAIN ");
	statement_write(statement, &sql);
	ok = connection_execute(statement->group.loads[0].run->leader, sql.data,
							err);
	buffer_free(&sql);
	return ok;
}
