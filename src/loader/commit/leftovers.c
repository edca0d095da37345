/*
 * leftovers.c
 *	  Find the prepared transactions that dead loads have left on one server,
 *	  learn their fates from the first server, and settle them.
 *
 * Any server would answer for a transaction's id, so the danger is in asking
 * the wrong one.  Servers that were made from one image even share their system
 * identifier and their tables' OIDs.
 */
#include "loader/commit/leftovers.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "loader/commit/commit.h"

#define INVALID_PARAMETER_VALUE "22023"

/* clang-format off */

/*
 * List this database's prepared transactions for the tables $1, with the parts
 * of their names; $2 says that this is a node.  On the first server, a load
 * also counts if it has written to one of them, as through a view.  Each load's
 * branches are in their order.  A standby, which shows none, gives a null.
 */
static const char leftovers_sql[] =
	"WITH own AS (SELECT gid, transaction, dbid, part, part[7] IS NOT NULL AS is_on_node "
	"  FROM pg_catalog.pg_prepared_xact(), pg_catalog.regexp_match(gid, '^" NAME_PREFIX
	"([0-9]{1,10})_(-?[0-9]+)_([0-9A-F]{8})_([0-9]{1,18})_([0-9]{1,18})_([0-9]{1,19})_(" NODE_PREFIX ")?([0-9]{1,9})$') part "
	"  WHERE part IS NOT NULL AND dbid" EQ "(SELECT oid FROM pg_catalog.pg_database "
	"    WHERE datname" EQ "pg_catalog.current_database())) "
	"SELECT gid, part[2], part[3], part[4], part[5], part[6], is_on_node, part[8]::pg_catalog.int4 FROM own "
	"WHERE is_on_node" EQ "$2 AND part[1]::pg_catalog.int8" EQ "ANY ($1::pg_catalog.int8[]) "
	"  OR NOT $2 AND part[5]" EQ "ANY (SELECT part[5] FROM own "
	"    JOIN pg_catalog.pg_locks x ON x.transactionid" EQ "transaction AND x.granted "
	"    JOIN pg_catalog.pg_locks l USING (virtualtransaction) "
	"    WHERE l.database" EQ "dbid AND l.relation::pg_catalog.int8" EQ "ANY ($1) "
	"    AND NOT l.mode" EQ "ANY ('{AccessShareLock,RowShareLock}')) "
	"UNION ALL SELECT NULL, '', '', '', '', '', false, 0 WHERE pg_catalog.pg_is_in_recovery() "
	"ORDER BY 5, 8";

/*
 * Say what became of a transaction, given those parts of its name.  There is no
 * answer if this is another system, and a null if this server cannot know.  A
 * postmaster that was running before the load, and is not the load's, is that
 * of a copy.
 */
static const char fate_sql[] =
	"SELECT CASE WHEN " TIMELINE_SQL EQ "$2 AND (start" EQ "$3 OR start OPERATOR(pg_catalog.>) $4) "
	"  THEN pg_catalog.pg_xact_status($5) END "
	"FROM (SELECT " START_SQL ") s (start) WHERE " SYSTEM_SQL "::pg_catalog.text" EQ "$1";
/* clang-format on */

enum
{
	LEFT_NAME,
	LEFT_SYSTEM, /* these five are the parameters of fate_sql */
	LEFT_TIMELINE,
	LEFT_START,
	LEFT_TIME,
	LEFT_XID,
	LEFT_IS_ON_NODE
};

#define NUM_FATE_PARAMS (LEFT_IS_ON_NODE - LEFT_SYSTEM)

/*
 * Run fate_sql for a row of leftovers_sql.  A decision that is in progress is
 * about to be made, or to be given up, so this waits a while for it.
 */
static PGresult *
await_fate(const Recovery *recovery, const PGresult *leftovers, int row,
		   LoadError *err)
{
	Param params[NUM_FATE_PARAMS];

	for (int i = 0; i < NUM_FATE_PARAMS; i++)
		params[i] = TEXT_PARAM(PQgetvalue(leftovers, row, LEFT_SYSTEM + i));
	for (;;)
	{
		PGresult *fate = connection_query(recovery->leader, fate_sql,
										  NUM_FATE_PARAMS, params, err);

		if (PQntuples(fate) == 0 || clock_now() > recovery->deadline ||
			strcmp(PQgetvalue(fate, 0, 0), "in progress") != 0)
			return fate;
		PQclear(fate);
		usleep(RETRY_INTERVAL_US);
	}
}

/* Note a prepared transaction whose status is not one to act on. */
static void
note_undecided(Recovery *recovery, const char *name, const char *status)
{
	LoadError *why = &recovery->why_stuck;

	recovery->is_stuck = true;
	if (status[0] != '\0')
	{
		error_set(why,
				  "the load that has prepared transaction %s has not ended",
				  name);
		error_detail(
			why,
			"It is still running, or the first server has not noticed its end.");
		return;
	}
	error_set(why, "cannot tell whether to commit prepared transaction %s",
			  name);
	error_detail(
		why,
		"This server has failed over, is a copy of the one where the load began, or has forgotten the load.");
	error_hint(
		why,
		"Recover where the load began. If that server is gone, and any other shows the load's rows, run COMMIT PREPARED for each of its transactions, and otherwise ROLLBACK PREPARED.");
}

/* Note a prepared transaction for which the leader's server is only a node. */
static void
note_stranger(Recovery *recovery, const char *name)
{
	recovery->is_stuck = true;
	error_set(&recovery->why_stuck,
			  "prepared transaction %s belongs to a load of a sharded table",
			  name);
	error_hint(&recovery->why_stuck, "Recover that table, on its coordinator.");
}

/* Add a row of leftovers_sql to the list, if its fate can be known. */
static bool
add_leftover(Recovery *recovery, const PGresult *leftovers, int row,
			 Leftovers *found, LoadError *err)
{
	PGresult *fate = await_fate(recovery, leftovers, row, err);
	const char *status = PQntuples(fate) > 0 ? PQgetvalue(fate, 0, 0) : "";
	Leftover each = {.commits = strcmp(status, "committed") == 0};

	/* An id that is "in the future" is one that this server never gave out. */
	if (fate == NULL && strcmp(err->sqlstate, INVALID_PARAMETER_VALUE) != 0)
		return false;
	snprintf(each.name.text, sizeof(each.name.text), "%s",
			 PQgetvalue(leftovers, row, LEFT_NAME));
	if (each.commits || strcmp(status, "aborted") == 0)
		vector_push(found, each);
	else if (fate == NULL || PQntuples(fate) > 0)
		note_undecided(recovery, each.name.text, status);
	PQclear(fate);
	return true;
}

bool
leftovers_find(Recovery *recovery, Connection *server, Leftovers *found,
			   LoadError *err)
{
	const PGconn *conn = connection_handle(server);
	bool is_node = server != recovery->leader;
	PGresult *leftovers = connection_query(
		server, leftovers_sql, 2,
		(Param[]){TEXT_PARAM(recovery->tables), BOOL_PARAM(is_node)}, err);
	bool ok = leftovers != NULL;

	for (int i = 0; ok && i < PQntuples(leftovers); i++)
	{
		recovery->is_hidden = PQgetisnull(leftovers, i, LEFT_NAME);
		if (recovery->is_hidden)
			ok = error_set(
				err,
				"cannot see prepared transactions on server %s:%s, which is a standby",
				PQhost(conn), PQport(conn));
		else if (!is_node && *PQgetvalue(leftovers, i, LEFT_IS_ON_NODE) == 't')
			note_stranger(recovery, PQgetvalue(leftovers, i, LEFT_NAME));
		else
			ok = add_leftover(recovery, leftovers, i, found, err);
	}
	PQclear(leftovers);
	return ok;
}

bool
leftovers_settle(Recovery *recovery, Connection *server, const Leftovers *found,
				 LoadError *err)
{
	for (size_t i = 0; i < found->count; i++)
	{
		const Leftover *each = &found->items[i];
		Settling result =
			recovery->only_counts
				? SETTLED_NOW
				: prepared_settle(server, &each->name, each->commits, err);

		if (result == NOT_SETTLED)
			return false;
		if (result == SETTLED_NOW)
			++*(each->commits ? &recovery->ncommitted
							  : &recovery->nrolled_back);
	}
	return true;
}
