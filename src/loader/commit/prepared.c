/*
 * prepared.c
 *	  Name, settle and recover a load's prepared transactions.
 */
#include "loader/commit/prepared.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "loader/commit/commit.h"

#define NAME_PREFIX "pg_bulkfill_"

/* How long to keep trying: enough for a quick restart, or for a live commit. */
#define PATIENCE_SECONDS 10
#define RETRY_INTERVAL_US 100000

#define UNDEFINED_OBJECT "42704"
#define INVALID_PARAMETER_VALUE "22023"

/* clang-format off */
#define SYSTEM_SQL "(pg_catalog.pg_control_system()).system_identifier"

/*
 * List this database's prepared transactions for table $1, with the parts of
 * their names.  Each load's branches are in their order.
 */
static const char leftovers_sql[] =
	"SELECT gid, part[2], part[3], part[4] FROM pg_catalog.pg_prepared_xact(), "
	"  pg_catalog.regexp_match(gid, "
	"    '^" NAME_PREFIX "([0-9]+)_(-?[0-9]{1,20})_([0-9A-F]{8})_([0-9]{1,19})_([0-9]{1,9})$') part "
	"WHERE part[1]" EQ "$1 AND dbid" EQ "(SELECT oid FROM pg_catalog.pg_database "
	"  WHERE datname" EQ "pg_catalog.current_database()) "
	"ORDER BY part[4], part[5]::pg_catalog.int4";

/*
 * Say what became of transaction $3 of system $1 and timeline $2.  The answer
 * is null if this server cannot know, and there is none if it is another
 * system.
 */
static const char fate_sql[] =
	"SELECT CASE WHEN NOT pg_catalog.pg_is_in_recovery() THEN "
	"  CASE WHEN " TIMELINE_SQL EQ "$2 THEN pg_catalog.pg_xact_status($3) END END "
	"WHERE " SYSTEM_SQL "::pg_catalog.text" EQ "$1";
/* clang-format on */

enum
{
	LEFT_NAME,
	LEFT_SYSTEM,
	LEFT_TIMELINE,
	LEFT_XID
};

bool
prepared_make_stem(Connection *leader, Oid root, PreparedName *stem,
				   LoadError *err)
{
	PGresult *parts = connection_query(leader,
									   "SELECT " SYSTEM_SQL ", " TIMELINE_SQL
									   ", pg_catalog.pg_current_xact_id()",
									   0, NULL, err);

	if (parts == NULL)
		return false;
	snprintf(stem->text, sizeof(stem->text), NAME_PREFIX "%u_%s_%s_%s", root,
			 PQgetvalue(parts, 0, 0), PQgetvalue(parts, 0, 1),
			 PQgetvalue(parts, 0, 2));
	PQclear(parts);
	return true;
}

PreparedName
prepared_name_branch(const PreparedName *stem, int branch)
{
	PreparedName name;

	snprintf(name.text, sizeof(name.text), "%.110s_%d", stem->text, branch);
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

/*
 * Run fate_sql for a row of leftovers_sql.  A decision that is in progress is
 * about to be made, or to be given up, so this waits a while for it.
 */
static PGresult *
await_fate(Connection *leader, const PGresult *leftovers, int row,
		   LoadError *err)
{
	double deadline = clock_now() + PATIENCE_SECONDS;
	Param params[] = {TEXT_PARAM(PQgetvalue(leftovers, row, LEFT_SYSTEM)),
					  TEXT_PARAM(PQgetvalue(leftovers, row, LEFT_TIMELINE)),
					  TEXT_PARAM(PQgetvalue(leftovers, row, LEFT_XID))};

	for (;;)
	{
		PGresult *fate = connection_query(leader, fate_sql, 3, params, err);

		if (PQntuples(fate) == 0 || clock_now() > deadline ||
			strcmp(PQgetvalue(fate, 0, 0), "in progress") != 0)
			return fate;
		PQclear(fate);
		usleep(RETRY_INTERVAL_US);
	}
}

/* Report a prepared transaction whose status is not one to act on. */
static void
report_undecided(const PreparedName *name, const char *status, LoadError *err)
{
	error_set(err, "cannot tell whether to commit prepared transaction %s",
			  name->text);
	if (status[0] != '\0')
		error_detail(
			err,
			"Its load is still running, or the first server has not noticed its end.");
	else
	{
		error_detail(
			err,
			"The first server has failed over, been restored, or forgotten the load.");
		error_hint(
			err,
			"If any server has that load's rows, run COMMIT PREPARED for each of its transactions, and otherwise ROLLBACK PREPARED.");
	}
}

/* Add a row of leftovers_sql to the list, unless it is another system's. */
static bool
add_leftover(Connection *leader, const PGresult *leftovers, int row,
			 Leftovers *found, LoadError *err)
{
	PGresult *fate = await_fate(leader, leftovers, row, err);
	const char *status = PQntuples(fate) > 0 ? PQgetvalue(fate, 0, 0) : "";
	Leftover each = {.commits = strcmp(status, "committed") == 0};
	bool is_decided = each.commits || strcmp(status, "aborted") == 0;
	bool is_foreign = fate != NULL && PQntuples(fate) == 0;

	snprintf(each.name.text, sizeof(each.name.text), "%s",
			 PQgetvalue(leftovers, row, LEFT_NAME));
	if (fate == NULL && strcmp(err->sqlstate, INVALID_PARAMETER_VALUE) != 0)
		return false;
	if (is_decided)
		vector_push(found, each);
	else if (!is_foreign)
		report_undecided(&each.name, status, err);
	PQclear(fate);
	return is_decided || is_foreign;
}

bool
prepared_find(Connection *leader, Oid root, Connection *server,
			  Leftovers *found, LoadError *err)
{
	char text[12];
	PGresult *leftovers;
	bool ok;

	snprintf(text, sizeof(text), "%u", root);
	leftovers =
		connection_query(server, leftovers_sql, 1, &TEXT_PARAM(text), err);
	ok = leftovers != NULL;
	for (int i = 0; ok && i < PQntuples(leftovers); i++)
		ok = add_leftover(leader, leftovers, i, found, err);
	PQclear(leftovers);
	return ok;
}

bool
prepared_recover(Connection *server, const Leftovers *found, Recovery *recovery,
				 LoadError *err)
{
	for (size_t i = 0; i < found->count; i++)
	{
		const Leftover *each = &found->items[i];
		Settling result =
			prepared_settle(server, &each->name, each->commits, err);

		if (result == NOT_SETTLED)
			return false;
		if (result == SETTLED_NOW)
			++*(each->commits ? &recovery->ncommitted
							  : &recovery->nrolled_back);
	}
	return true;
}
