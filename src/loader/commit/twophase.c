/*
 * twophase.c
 *	  Commit the transactions of several connections, all or none.
 *
 * The decision must survive a crash of its server in two ways.  Its id must not
 * be given out again, so a later id is flushed before any branch is prepared.
 * And its commit must be flushed before any branch is committed.
 */
#include "loader/commit/twophase.h"

#include <stdio.h>
#include <stdlib.h>

#include "loader/commit/commit.h"
#include "loader/display/progress.h"
#include "loader/server/interrupt.h"

#define FEATURE_NOT_SUPPORTED "0A000"

/* clang-format off */

/*
 * Have this transaction's commit flushed, which the server spares one that has
 * written no WAL.  A large object needs no privilege, and is not decoded.
 */
static const char insist_sql[] =
	"SELECT pg_catalog.lo_unlink(pg_catalog.lo_create(0)), "
	"  CASE WHEN pg_catalog.current_setting('synchronous_commit')" EQ "'off' "
	"  THEN pg_catalog.set_config('synchronous_commit', 'local', true) END";
/* clang-format on */

typedef struct Branch
{
	Connection *connection;
	PreparedName name;
	Receipt receipt;
	Settling settling;
} Branch;

/* Word the command that recovers a load, wherever it is run. */
static void
write_advice(TwoPhase *self, const Table *table)
{
	Buffer conninfo = {0};
	Buffer command = {0};

	login_describe(connection_handle(self->leader), &conninfo);
	buffer_printf(&command, "pg_bulkfill --recover -d ");
	error_quote_for_shell(&command, conninfo.data, conninfo.len);
	buffer_printf(&command, " ");
	error_quote_for_shell(&command, table->name, strlen(table->name));
	snprintf(self->advice, sizeof(self->advice),
			 "Once the servers answer, run: %s", command.data);
	buffer_free(&conninfo);
	buffer_free(&command);
}

bool
twophase_begin(TwoPhase *self, Connection *leader, const Table *table,
			   LoadError *err)
{
	Connection *other;
	bool ok;

	self->leader = leader;
	self->is_citus = table->is_distributed;
	write_advice(self, table);
	if (!connection_execute(leader, insist_sql, err) ||
		!prepared_make_stem(leader, table->oid, &self->stem, err))
		return false;
	ok = (other = connection_clone(leader, err)) != NULL &&
		 connection_execute(other, insist_sql, err);
	connection_close(other);
	return ok;
}

/*
 * Keep citus_create_restore_point() from falling between our first PREPARE and
 * the decision, as Citus's own commits do, if the role may take their lock.
 */
static bool
hold_off_restore_points(const TwoPhase *self, LoadError *err)
{
	bool may_lock = false;

	return !self->is_citus ||
		   (connection_ask(
				self->leader,
				"SELECT pg_catalog.has_table_privilege('pg_catalog.pg_dist_transaction', 'INSERT')",
				NULL, &may_lock, err) &&
			(!may_lock ||
			 connection_execute(
				 self->leader,
				 "LOCK TABLE pg_catalog.pg_dist_transaction IN ROW EXCLUSIVE MODE",
				 err)));
}

/* Prepare the branches side by side, and count those that were asked. */
static bool
prepare_all(Branch *branches, int nbranches, int *nasked, LoadError *err)
{
	LoadError later;
	bool ok = true;

	for (int i = 0; ok && i < nbranches; i++)
		ok = commit_take_receipt(branches[i].connection, &branches[i].receipt,
								 err);
	for (int i = 0; ok && i < nbranches; i++)
	{
		char sql[sizeof(PreparedName) + 32];

		snprintf(sql, sizeof(sql), "PREPARE TRANSACTION '%s'",
				 branches[i].name.text);
		*nasked = i + 1;
		ok = connection_send(branches[i].connection, sql, 0, NULL, err);
	}
	for (int i = 0; i < nbranches; i++)
		ok = connection_drain(branches[i].connection, ok ? err : &later) && ok;
	if (!ok && strcmp(err->sqlstate, FEATURE_NOT_SUPPORTED) == 0)
		error_hint(err, "Use --method=copy.");
	return ok;
}

/* Carry out the decision on all the branches that can be reached. */
static bool
settle_all(Branch *branches, int nbranches, bool commits, LoadError *err)
{
	LoadError later;
	bool ok = true;

	for (int i = 0; i < nbranches && (ok || !commits || i < nbranches - 1); i++)
	{
		Branch *each = &branches[i];

		connection_roll_back(each->connection);
		each->settling = prepared_settle(each->connection, &each->name, commits,
										 ok ? err : &later);
		ok &= each->settling != NOT_SETTLED;
	}
	return ok;
}

/*
 * Fail if a branch was gone when we came to commit it, unless its server shows
 * that a recovery, or an attempt of ours, had done that.  It may instead have
 * been rolled back by hand, or lost in a failover.
 */
static bool
check_none_lost(const Branch *branches, int nbranches, LoadError *err)
{
	for (int i = 0; i < nbranches; i++)
	{
		const PGconn *conn = connection_handle(branches[i].connection);

		if (branches[i].settling != SETTLED_ALREADY ||
			commit_is_confirmed(branches[i].connection, &branches[i].receipt))
			continue;
		error_set(
			err,
			"the load is committed, but server %s:%s may have lost its part",
			PQhost(conn), PQport(conn));
		error_detail(
			err,
			"Prepared transaction %s is gone, and that server cannot confirm that it was committed.",
			branches[i].name.text);
		error_hint(
			err,
			"Look for the load's rows there, and load those that are missing.");
		err->outcome = OUTCOME_UNKNOWN;
		return false;
	}
	return true;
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

/* Prepare the branches, decide, and carry the decision out. */
static bool
run_phases(const TwoPhase *self, Branch *branches, int nbranches,
		   LoadError *err)
{
	LoadError failure;
	int nasked = 0;

	if (prepare_all(branches, nbranches, &nasked, err) &&
		commit_and_confirm(self->leader, true, err))
	{
		if (settle_all(branches, nbranches, true, &failure))
			return check_none_lost(branches, nbranches, err);
		error_set(err, "the load is committed, but not yet on every server: %s",
				  failure.message);
		return leave_to_recovery(self, "Recovery will commit the rest.", err);
	}
	if (err->outcome == OUTCOME_UNKNOWN)
		return leave_to_recovery(
			self, "Recovery will tell whether the load was committed.", err);
	connection_roll_back(self->leader);
	return !settle_all(branches, nasked, false, &failure) &&
		   leave_to_recovery(
			   self,
			   "The load has failed, and recovery will roll the rest of it back.",
			   err);
}

/*
 * A first signal cancels nothing on the branches: up to the decision it has
 * them rolled back, and after that it comes too late.
 */
bool
twophase_commit(const TwoPhase *self, Connection *const *connections,
				int nbranches, LoadError *err)
{
	Branch *branches;
	bool ok;

	progress_set_phase(PHASE_COMMIT);
	if (!hold_off_restore_points(self, err))
		return false;
	branches = memory_alloc(nbranches, sizeof(Branch));
	for (int i = 0; i < nbranches; i++)
	{
		branches[i] = (Branch){
			.connection = connections[i],
			.name = prepared_name_branch(
				&self->stem, i, connection_is_elsewhere(connections[i])),
			.receipt.xid_logged = true};
		connection_shield(connections[i]);
	}
	interrupt_set_hint(self->advice);
	interrupt_set_outcome(OUTCOME_UNKNOWN);
	ok = run_phases(self, branches, nbranches, err);
	free(branches);
	return ok;
}
