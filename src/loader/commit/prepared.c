/*
 * prepared.c
 *	  Name a load's prepared transactions, and settle one.
 */
#include "loader/commit/prepared.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "loader/commit/commit.h"

#define UNDEFINED_OBJECT "42704"

/* clang-format off */
static const char stem_sql[] =
	"SELECT pg_catalog.concat_ws('_', " SYSTEM_SQL ", " TIMELINE_SQL ", " START_SQL ", "
	MICROSECONDS("pg_catalog.clock_timestamp()") ", pg_catalog.pg_current_xact_id())";
/* clang-format on */

bool
prepared_make_stem(Connection *leader, Oid table, PreparedName *stem,
				   LoadError *err)
{
	PGresult *parts = connection_query(leader, stem_sql, 0, NULL, err);

	if (parts == NULL)
		return false;
	snprintf(stem->text, sizeof(stem->text), NAME_PREFIX "%u_%s", table,
			 PQgetvalue(parts, 0, 0));
	PQclear(parts);
	return true;
}

PreparedName
prepared_name_branch(const PreparedName *stem, int branch, bool is_on_node)
{
	PreparedName name;

	snprintf(name.text, sizeof(name.text), "%.140s_%s%d", stem->text,
			 is_on_node ? NODE_PREFIX : "", branch);
	return name;
}

/* Make one attempt at prepared_settle. */
static Settling
try_to_settle(Connection *connection, const PreparedName *name, bool commits,
			  LoadError *err)
{
	if (connection_executef(connection, err, "%s PREPARED '%s'",
							commits ? "COMMIT" : "ROLLBACK", name->text))
		return SETTLED_NOW;
	return strcmp(err->sqlstate, UNDEFINED_OBJECT) == 0 ? SETTLED_ALREADY
														: NOT_SETTLED;
}

/*
 * Fail while a lost connection's backend lives, as it may yet run its PREPARE.
 */
static bool
check_gone(Connection *connection, int pid, LoadError *err)
{
	char text[12];
	PGresult *found;
	bool is_gone;

	snprintf(text, sizeof(text), "%d", pid);
	found = connection_query(
		connection,
		"SELECT FROM pg_catalog.pg_stat_get_activity($1) WHERE backend_xid IS NOT NULL",
		1, &TEXT_PARAM(text), err);
	is_gone =
		found != NULL &&
		(PQntuples(found) == 0 ||
		 error_set(err,
				   "process %d has not noticed that its connection is lost",
				   pid));
	PQclear(found);
	return is_gone;
}

/* Make one attempt on a new connection, in place of one that is lost. */
static Settling
try_anew(const Connection *lost, const PreparedName *name, bool commits,
		 LoadError *err)
{
	Connection *connection = connection_clone(lost, err);
	Settling result = NOT_SETTLED;

	if (connection == NULL)
		return NOT_SETTLED;
	connection_shield(connection);
	if (commits || check_gone(connection, connection_pid(lost), err))
		result = try_to_settle(connection, name, commits, err);
	connection_close(connection);
	return result;
}

/* One that is in the wrong state is being settled by somebody else. */
Settling
prepared_settle(Connection *connection, const PreparedName *name, bool commits,
				LoadError *err)
{
	double deadline = clock_now() + PATIENCE_SECONDS;

	for (;;)
	{
		Settling result = connection_is_lost(connection)
							  ? try_anew(connection, name, commits, err)
							  : try_to_settle(connection, name, commits, err);

		if (result != NOT_SETTLED || clock_now() > deadline ||
			(!connection_is_lost(connection) &&
			 strcmp(err->sqlstate, SQLSTATE_WRONG_STATE) != 0))
			return result;
		usleep(RETRY_INTERVAL_US);
	}
}
