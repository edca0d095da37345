/*
 * slots.c
 *	  Open workers' connections, and leave enough for everybody else.
 *
 * The server would let a superuser's workers take even the connections that are
 * reserved for an emergency, and anybody's take the application's last.
 */
#include "loader/server/slots.h"

#include <limits.h>
#include <stdlib.h>

/*
 * Count the connections that are free and not reserved, within the limits of
 * the server, the database and the role.  The last two don't bind a superuser.
 */
/* clang-format off */
#define MINUS " OPERATOR(pg_catalog.-) "
#define SETTING(name) \
	"COALESCE(pg_catalog.current_setting('" name "', true)::pg_catalog.int4, 0)"
#define LEFT_UNDER(limit, mine) \
	"CASE WHEN " limit " OPERATOR(pg_catalog.>=) 0 AND NOT r.rolsuper THEN " limit MINUS \
	"(SELECT pg_catalog.count(*) FROM used WHERE " mine ") END"

static const char spare_sql[] =
	"WITH used AS (SELECT datid, usesysid FROM pg_catalog.pg_stat_get_activity(NULL) "
	"  WHERE datid IS NOT NULL AND usesysid IS NOT NULL AND leader_pid IS NULL) "
	"SELECT LEAST(" SETTING("max_connections")
		MINUS SETTING("superuser_reserved_connections")
		MINUS SETTING("reserved_connections")
		MINUS "(SELECT pg_catalog.count(*) FROM used), "
	LEFT_UNDER("d.datconnlimit", "datid" EQ "d.oid") ", "
	LEFT_UNDER("r.rolconnlimit", "usesysid" EQ "r.oid") ") "
	"FROM pg_catalog.pg_database d, pg_catalog.pg_roles r "
	"WHERE d.datname" EQ "pg_catalog.current_database() AND r.rolname" EQ "SESSION_USER";
/* clang-format on */

/*
 * Run spare_sql.  A server that will not tell is left to enforce its own
 * limits.
 */
static int
count_spare(Connection *connection)
{
	LoadError ignored;
	PGresult *result =
		connection_query(connection, spare_sql, 0, NULL, &ignored);
	int count = PQntuples(result) == 1
					? (int) strtol(PQgetvalue(result, 0, 0), NULL, 10)
					: INT_MAX;

	PQclear(result);
	return count;
}

/* A lone worker can use the leader's connection, and needs no watchdog then. */
void
slots_count(Slots *slots, Connection *leader)
{
	int half;

	if (slots->leader != NULL)
		return;
	half = count_spare(leader) / 2;
	slots->leader = leader;
	slots->nusable = half > 1 ? half : 0;
}

void
slots_keep(Slots *slots, int nworkers)
{
	slots->nkept = nworkers;
	slots->kept = memory_alloc(nworkers, sizeof(void *));
}

void
slots_close(Slots *slots)
{
	for (int i = 0; i < slots->nkept; i++)
		connection_close(slots->kept[i]);
	free(slots->kept);
	slots->kept = NULL;
	slots->nkept = 0;
}

void
slots_release(const Slots *slots, int index, Connection *connection)
{
	if (index < slots->nkept)
		slots->kept[index] = connection;
	else
		connection_close(connection);
}

Connection *
slots_connect(const Slots *slots, int index, LoadError *err)
{
	if (index < slots->nkept && slots->kept[index] != NULL)
	{
		Connection *connection = slots->kept[index];

		slots->kept[index] = NULL;
		return connection;
	}
	if (index < slots->nusable)
	{
		Connection *connection = connection_clone(slots->leader, err);

		/* Others, and other loads above all, may have connected meanwhile. */
		if (connection == NULL || count_spare(connection) >= 0)
			return connection;
		connection_close(connection);
	}
	error_set(err, "the server has few connections to spare");
	return NULL;
}
