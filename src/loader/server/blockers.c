/*
 * blockers.c
 *	  Say who holds the lock that a connection waits for.
 */
#include "loader/server/blockers.h"

#include <stdio.h>

#include "loader/display/progress.h"

static const char blockers_sql[] =
	"SELECT b.pid, " BLOCKER_COLUMNS
	"FROM pg_catalog.unnest(pg_catalog.pg_blocking_pids($1)) b (pid) "
	"LEFT JOIN pg_catalog.pg_stat_activity a ON a.pid" EQ "b.pid "
	"ORDER BY a.xact_start";

/* Return a value of the result's first row, made fit to show in a message. */
static Excerpt
get_excerpt(const PGresult *result, int column)
{
	return error_excerpt(PQgetvalue(result, 0, column),
						 (size_t) PQgetlength(result, 0, column));
}

void
blockers_describe(const PGresult *result, Buffer *out)
{
	if (PQgetisnull(result, 0, 3))
		buffer_printf(out, "a prepared transaction");
	else
		buffer_printf(out, "process %s (user %s, %s: %s)",
					  PQgetvalue(result, 0, 0), get_excerpt(result, 1).text,
					  get_excerpt(result, 2).text, get_excerpt(result, 3).text);
}

/*
 * Append who keeps process "pid" waiting: the blocker with the oldest
 * transaction, and how many more there are.  This is a BlockerFinder.  It asks
 * on a new connection, since the leader may be the one that waits.
 */
static bool
find_blockers(const void *leader, int pid, Buffer *out)
{
	LoadError ignored;
	Connection *connection = connection_clone(leader, &ignored);
	char pid_text[12];
	PGresult *result;
	int count;

	if (connection == NULL)
		return false;
	snprintf(pid_text, sizeof(pid_text), "%d", pid);
	result = connection_query(connection, blockers_sql, 1,
							  &TEXT_PARAM(pid_text), &ignored);
	count = PQntuples(result);

	if (count > 0)
	{
		buffer_printf(out, "waiting for the table's lock, held by ");
		blockers_describe(result, out);
	}
	if (count > 1)
		buffer_printf(out, " and %d more", count - 1);
	PQclear(result);
	connection_close(connection);
	return count > 0;
}

void
blockers_await_lock(const Connection *leader, const Connection *waiter)
{
	/* Behind a pooler, the process id is made up. */
	progress_await_lock(connection_is_pooled(waiter) ? NULL : find_blockers,
						leader, PQbackendPID(connection_handle(waiter)));
}
