/*
 * watchdog.c
 *	  Break the deadlocks that the server cannot see.
 *
 * To the server, our connections are unrelated sessions.  But none of our
 * transactions ends before all our statements have.  So a statement is stuck
 * for good if it waits for another of our transactions, or for a session that
 * does.  The watchdog looks for that on a connection of its own, and cancels
 * the statement.  Any other wait is left to last, as COPY's would.
 */
#include "loader/run/watchdog.h"

#include <stdlib.h>

#include "base/ticker.h"
#include "loader/server/blockers.h"

#define INTERVAL_MS 1000

/*
 * List the stuck backends among $1, each with the process that it waits for
 * directly; other sessions' come first.  $2 holds our backends that are in a
 * transaction.  Kinds of lock that are held only briefly do not count.
 */
/* clang-format off */
static const char stuck_sql[] =
	"WITH RECURSIVE waiting AS MATERIALIZED (SELECT pid FROM pg_catalog.pg_locks "
	"  WHERE NOT granted AND NOT locktype" EQ "ANY ('{extend,page,spectoken,frozenid}')), "
	"chain (origin, first, last) AS ("
	"  SELECT pid, b, b FROM waiting, pg_catalog.unnest(pg_catalog.pg_blocking_pids(pid)) b "
	"  WHERE pid" EQ "ANY ($1::pg_catalog.int4[]) "
	"  UNION "
	"  SELECT origin, first, b FROM chain JOIN waiting ON pid" EQ "last, "
	"    pg_catalog.unnest(pg_catalog.pg_blocking_pids(pid)) b) "
	"SELECT first, " BLOCKER_COLUMNS ", origin, first" EQ "ANY ($1) AS is_ours "
	"FROM chain LEFT JOIN pg_catalog.pg_stat_activity a ON a.pid" EQ "first "
	"WHERE last" EQ "ANY ($2::pg_catalog.int4[]) AND last OPERATOR(pg_catalog.<>) origin "
	"ORDER BY is_ours";
/* clang-format on */

enum
{
	STUCK_PID = 4,
	STUCK_BEHIND_OURS
};

/*
 * Until watchdog_stop, only the ticker's thread uses the fields after "ticker".
 */
struct Watchdog
{
	const Run *run;
	Ticker *ticker;

	Connection *connection; /* NULL until it is needed */
	bool suspects;			/* the last check found a stuck statement */
	bool has_cancelled;
	LoadError error;
};

/*
 * Run stuck_sql.  Returns NULL if there is no need, or if the server cannot be
 * asked just now.
 */
static PGresult *
find_stuck(Watchdog *watchdog)
{
	Buffer all = {0};
	Buffer begun = {0};
	PGresult *result = NULL;
	LoadError ignored;
	bool needed = connection_list_pids(false, &all) > 1 &&
				  connection_list_pids(true, &begun) > 0;

	if (needed && watchdog->connection == NULL &&
		(watchdog->connection =
			 connection_clone(watchdog->run->leader, &ignored)) != NULL)
		connection_shield(watchdog->connection);
	if (needed && watchdog->connection != NULL)
		result = connection_query(
			watchdog->connection, stuck_sql, 2,
			(Param[]){TEXT_PARAM(all.data), TEXT_PARAM(begun.data)}, &ignored);
	if (result == NULL)
	{
		connection_close(watchdog->connection);
		watchdog->connection = NULL;
	}
	buffer_free(&all);
	buffer_free(&begun);
	return result;
}

/* Word the error for the first row of stuck_sql. */
static void
explain(const Run *run, const PGresult *stuck, LoadError *err)
{
	Buffer other = {0};

	blockers_describe(stuck, &other);
	if (*PQgetvalue(stuck, 0, STUCK_BEHIND_OURS) != 't')
	{
		error_set(err, "deadlock detected between the load and process %s",
				  PQgetvalue(stuck, 0, 0));
		error_detail(
			err,
			"The load's process %s waits for %s, which waits for the load to end.",
			PQgetvalue(stuck, 0, STUCK_PID), other.data);
		error_hint(err, "Run the load again once that transaction has ended.");
	}
	else if (run->options->method == METHOD_PARALLEL_COPY)
	{
		error_set(err, "two workers are waiting for each other");
		error_detail(
			err,
			"The input may have a unique key twice, or a trigger may lock the same thing for both.");
		error_hint(err, "--method=copy loads the rows, or names the key.");
	}
	else
	{
		error_set(err, "deadlock detected within the load");
		error_detail(err, "Its process %s waits for its %s.",
					 PQgetvalue(stuck, 0, STUCK_PID), other.data);
		error_hint(err, "Use --method=copy, without --verify.");
	}
	error_sqlstate(err, SQLSTATE_DEADLOCK);
	buffer_free(&other);
}

/*
 * Cancel the statements that are stuck.  The server does not show all its locks
 * at one instant, so it takes two checks in a row to be sure.
 */
static void
check(void *arg)
{
	Watchdog *watchdog = arg;
	PGresult *stuck = find_stuck(watchdog);

	for (int i = 0; watchdog->suspects && i < PQntuples(stuck); i++)
	{
		if (!watchdog->has_cancelled)
			explain(watchdog->run, stuck, &watchdog->error);
		watchdog->has_cancelled = true;
		connection_cancel(
			(int) strtol(PQgetvalue(stuck, i, STUCK_PID), NULL, 10));
	}
	watchdog->suspects = PQntuples(stuck) > 0;
	PQclear(stuck);
}

Watchdog *
watchdog_start(const Run *run, LoadError *err)
{
	Watchdog *watchdog = memory_alloc(1, sizeof(Watchdog));

	/*
	 * Behind a pooler, process ids are made up, and there are no workers'
	 * connections.
	 */
	watchdog->run = run;
	if (connection_is_pooled(run->leader) ||
		(watchdog->ticker = ticker_start(INTERVAL_MS, check, watchdog, err)) !=
			NULL)
		return watchdog;
	free(watchdog);
	return NULL;
}

void
watchdog_stop(Watchdog *watchdog, LoadError *err)
{
	ticker_stop(watchdog->ticker);
	if (watchdog->has_cancelled)
		*err = watchdog->error;
	connection_close(watchdog->connection);
	free(watchdog);
}
