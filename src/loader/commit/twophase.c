/*
 * twophase.c
 *	  Commit the transactions of several connections, all or none.
 *
 * The decision must survive a crash of its server in two ways.  Its id must not
 * be given out again, so a later id is flushed before any branch is prepared.
 * And its commit must be flushed before any branch is committed.
 */
#include "postgres_fe.h"

#include "loader/commit/twophase.h"

#include "fe_utils/string_utils.h"

#include "loader/commit/commit.h"
#include "loader/display/progress.h"
#include "loader/server/interrupt.h"

/* clang-format off */

/*
 * Have this transaction's commit flushed, which the server spares one that has
 * written no WAL.  A large object needs no privilege, and is not decoded.
 */
static const char insist_sql[] =
	"SELECT pg_catalog.lo_unlink(pg_catalog.lo_create(0)), "
	"  CASE WHEN pg_catalog.current_setting('synchronous_commit')" EQ "'off' "
	"  THEN pg_catalog.set_config('synchronous_commit', 'local', true) END";

#define MAY_CALL(function) \
	"pg_catalog.has_function_privilege('pg_catalog." function "', 'EXECUTE')"

/* There is no row if the server allows this role no two-phase commit. */
static const char room_sql[] =
	"SELECT most OPERATOR(pg_catalog.-) "
	"  (SELECT pg_catalog.count(*) FROM pg_catalog.pg_prepared_xact()) "
	"FROM CAST(pg_catalog.current_setting('max_prepared_transactions') AS pg_catalog.int4) most "
	"WHERE most OPERATOR(pg_catalog.>) 0 AND " MAY_CALL("lo_create(pg_catalog.oid)")
	" AND " MAY_CALL("lo_unlink(pg_catalog.oid)") " AND " MAY_CALL("pg_control_system()");
/* clang-format on */

bool
twophase_count_room(Connection *connection, int *room, LoadError *err)
{
	PGresult *result = connection_query(connection, room_sql, 0, NULL, err);

	*room = PQntuples(result) > 0
				? (int) strtol(PQgetvalue(result, 0, 0), NULL, 10)
				: TWOPHASE_NOT_ALLOWED;
	PQclear(result);
	return result != NULL;
}

/* Word the command that recovers a load, wherever it is run. */
static void
write_advice(TwoPhase *self, const Table *table)
{
	const PGconn *conn = connection_handle(self->leader);
	const char *words[] = {"-h",		 PQhost(conn), "-p",
						   PQport(conn), "-U",		   PQuser(conn),
						   "-d",		 PQdb(conn),   table->name};
	PQExpBuffer command = createPQExpBuffer();

	for (size_t i = 0; i < lengthof(words); i++)
	{
		appendPQExpBufferChar(command, ' ');
		(void) appendShellStringNoError(command, words[i]);
	}
	snprintf(self->advice, sizeof(self->advice),
			 "Once the servers answer, run: pg_bulkfill --recover%s",
			 command->data);
	destroyPQExpBuffer(command);
}

bool
twophase_begin(TwoPhase *self, Connection *leader, const Table *table,
			   LoadError *err)
{
	Connection *other;
	bool ok;

	self->leader = leader;
	write_advice(self, table);
	if (!connection_execute(leader, insist_sql, err) ||
		!prepared_make_stem(leader, table->root, &self->stem, err))
		return false;
	ok = (other = connection_clone(leader, err)) != NULL &&
		 connection_execute(other, insist_sql, err);
	connection_close(other);
	return ok;
}

/*
 * Prepare the branches side by side, and count those that were asked.  A
 * transaction that has failed would be rolled back by PREPARE, without an
 * error.
 */
static bool
prepare_all(const TwoPhase *self, Connection *const *branches, int nbranches,
			int *nasked, LoadError *err)
{
	LoadError later;
	bool ok = true;

	for (int i = 0; ok && i < nbranches; i++)
		ok = connection_execute(branches[i], "SELECT", err);
	for (int i = 0; ok && i < nbranches; i++)
	{
		char sql[sizeof(PreparedName) + 32];

		snprintf(sql, sizeof(sql), "PREPARE TRANSACTION '%s'",
				 prepared_name_branch(&self->stem, i).text);
		*nasked = i + 1;
		ok = connection_send(branches[i], sql, 0, NULL, err);
	}
	for (int i = 0; i < nbranches; i++)
		ok = connection_drain(branches[i], ok ? err : &later) && ok;
	return ok;
}

/* Carry out the decision on all the branches that can be reached. */
static bool
settle_all(const TwoPhase *self, Connection *const *branches, int nbranches,
		   bool commits, LoadError *err)
{
	LoadError later;
	bool ok = true;

	for (int i = 0; i < nbranches && (ok || !commits || i < nbranches - 1); i++)
	{
		PreparedName name = prepared_name_branch(&self->stem, i);

		connection_roll_back(branches[i]);
		ok = prepared_settle(branches[i], &name, commits, ok ? err : &later) !=
				 NOT_SETTLED &&
			 ok;
	}
	return ok;
}

/* Make err say that there is work for --recover.  Returns false. */
static bool
leave_to_recovery(const TwoPhase *self, const char *state, LoadError *err)
{
	error_detail(err, "%s Until then, what is prepared keeps its locks.",
				 state);
	error_hint(err, "%s", self->advice);
	err->outcome = OUTCOME_UNKNOWN;
	return false;
}

/*
 * A first signal cancels nothing on the branches: up to the decision it has
 * them rolled back, and after that it comes too late.
 */
bool
twophase_commit(const TwoPhase *self, Connection *const *branches,
				int nbranches, LoadError *err)
{
	LoadError failure;
	int nasked = 0;

	progress_set_phase(PHASE_COMMIT);
	for (int i = 0; i < nbranches; i++)
		connection_shield(branches[i]);
	interrupt_set_hint(self->advice);
	interrupt_set_outcome(OUTCOME_UNKNOWN);

	if (prepare_all(self, branches, nbranches, &nasked, err) &&
		commit_and_confirm(self->leader, true, err))
	{
		if (settle_all(self, branches, nbranches, true, &failure))
			return true;
		error_set(err, "the load is committed, but not yet on every server: %s",
				  failure.message);
		return leave_to_recovery(
			self, "Recovery will add the rest of its rows.", err);
	}
	if (err->outcome == OUTCOME_UNKNOWN)
		return leave_to_recovery(
			self, "Recovery will tell whether the load was committed.", err);
	connection_roll_back(self->leader);
	return !settle_all(self, branches, nasked, false, &failure) &&
		   leave_to_recovery(
			   self,
			   "The load has failed, and recovery will roll the rest of it back.",
			   err);
}
