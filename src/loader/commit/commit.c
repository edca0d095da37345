/*
 * commit.c
 *	  COMMIT, and find out what became of it if the connection is lost.
 */
#include "loader/commit/commit.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "loader/display/progress.h"
#include "loader/server/interrupt.h"

/* How long to keep asking after a lost COMMIT: enough for a quick restart. */
#define INQUIRY_SECONDS 20
#define INQUIRY_INTERVAL_US 200000

#define INVALID_PARAMETER_VALUE "22023"

/*
 * A transaction's id means something only to the server that gave it out, and
 * only while that server remembers having done so.  These tell whether it is
 * still the same: its timeline, which a promotion changes; when its postmaster
 * started; and when its statistics were reset, as they are by each recovery.
 */
#define SERVER_MARKS \
	TIMELINE_SQL \
	", " \
	"pg_catalog.timestamptz_send(pg_catalog.pg_postmaster_start_time()), " \
	"pg_catalog.timestamptz_send(pg_catalog.pg_stat_get_bgwriter_stat_reset_time())"

typedef enum Fate
{
	FATE_COMMITTED,
	FATE_ABORTED,
	FATE_PENDING, /* ask again */
	FATE_UNKNOWABLE
} Fate;

bool
commit_take_receipt(Connection *connection, Receipt *receipt, LoadError *err)
{
	PGresult *result = connection_query(
		connection,
		receipt->xid_logged ? "SELECT " SERVER_MARKS
							  ", pg_catalog.pg_current_xact_id()"
							: "SELECT " SERVER_MARKS
							  ", pg_catalog.pg_current_xact_id_if_assigned()",
		0, NULL, err);

	if (result == NULL)
		return false;
	snprintf(receipt->xid, sizeof(receipt->xid), "%s",
			 PQgetvalue(result, 0, NUM_MARKS));
	for (int i = 0; i < NUM_MARKS; i++)
		snprintf(receipt->marks[i], sizeof(receipt->marks[i]), "%s",
				 PQgetvalue(result, 0, i));
	PQclear(result);
	return true;
}

/*
 * Ask pg_xact_status() what became of the transaction.  The answer is
 * FATE_PENDING if it is still in progress, or if the question failed.
 */
static Fate
ask_status(Connection *connection, const Receipt *receipt)
{
	LoadError err;
	PGresult *result =
		connection_query(connection, "SELECT pg_catalog.pg_xact_status($1)", 1,
						 &TEXT_PARAM(receipt->xid), &err);
	Fate fate = FATE_PENDING;

	/* An id that is "in the future" has left no trace in the WAL. */
	if (result == NULL ? strcmp(err.sqlstate, INVALID_PARAMETER_VALUE) == 0
					   : strcmp(PQgetvalue(result, 0, 0), "aborted") == 0)
		fate = FATE_ABORTED;
	else if (result != NULL &&
			 strcmp(PQgetvalue(result, 0, 0), "committed") == 0)
		fate = FATE_COMMITTED;
	PQclear(result);
	return fate;
}

/*
 * Ask for the transaction's fate, and believe the answer only as far as this
 * server can know it.  "marks" holds its present SERVER_MARKS, to compare with
 * those in the receipt.
 */
static Fate
judge_status(Connection *connection, const PGresult *marks,
			 const Receipt *receipt)
{
	bool same[NUM_MARKS];
	Fate fate;

	for (int i = 0; i < NUM_MARKS; i++)
		same[i] = strcmp(PQgetvalue(marks, 0, i), receipt->marks[i]) == 0;
	if (!same[MARK_TIMELINE])
		return FATE_UNKNOWABLE;
	fate = ask_status(connection, receipt);
	if (fate != FATE_COMMITTED || same[MARK_RECOVERY])
		return fate;

	/*
	 * A recovery may have lost the id, and given it to another transaction.
	 * Having logged it rules that out, but only on the same disk: a new
	 * postmaster may be that of a copy which lagged behind.
	 */
	return receipt->xid_logged && same[MARK_START] ? FATE_COMMITTED
												   : FATE_UNKNOWABLE;
}

/* Make one attempt, on a new connection, to learn the transaction's fate. */
static Fate
ask_fate(const Connection *lost, const Receipt *receipt)
{
	LoadError err;
	Connection *connection = connection_clone(lost, &err);
	PGresult *marks;
	Fate fate = FATE_PENDING;

	if (connection == NULL)
		return FATE_PENDING;

	/* A standby that has taken over the address may not have heard yet. */
	marks = connection_query(connection,
							 "SELECT " SERVER_MARKS
							 " WHERE NOT pg_catalog.pg_is_in_recovery()",
							 0, NULL, &err);
	if (PQntuples(marks) == 1)
		fate = judge_status(connection, marks, receipt);
	PQclear(marks);
	connection_close(connection);
	return fate;
}

/*
 * Keep asking for the transaction's fate until there is an answer, the time is
 * up or a signal comes.
 */
static Fate
await_fate(const Connection *lost, const Receipt *receipt)
{
	double deadline = clock_now() + INQUIRY_SECONDS;
	LoadError ignored;
	Fate fate;

	if (receipt->xid[0] == '\0')
		return FATE_UNKNOWABLE; /* a foreign table's rows need no id */

	while ((fate = ask_fate(lost, receipt)) == FATE_PENDING &&
		   clock_now() < deadline && interrupt_check(&ignored))
		usleep(INQUIRY_INTERVAL_US);
	return fate;
}

bool
commit_is_confirmed(const Connection *connection, const Receipt *receipt)
{
	return await_fate(connection, receipt) == FATE_COMMITTED;
}

/*
 * Find out and report what became of a COMMIT whose connection was lost, with
 * the error in *err.  Returns true if the transaction was committed after all.
 */
static bool
settle_lost_commit(const Connection *lost, const Receipt *receipt,
				   LoadError *err)
{
	Fate fate = await_fate(lost, receipt);

	if (fate == FATE_COMMITTED)
	{
		progress_notice(true, "the connection was lost during COMMIT, but the "
							  "server confirms that the load was committed");
		return true;
	}
	error_set(err, "the connection was lost during COMMIT: %s", err->message);
	if (fate == FATE_ABORTED)
	{
		error_detail(err, "The server confirms that the load was rolled back.");
		return false;
	}
	err->outcome = OUTCOME_UNKNOWN;
	error_detail(err, "Whether the load was committed is unknown.");
	if (fate == FATE_PENDING)
		error_hint(
			err,
			"Look for the rows in the table before you load them again. Unless the server has crashed or failed over, SELECT pg_xact_status('%s') tells too.",
			receipt->xid);
	else
		error_hint(
			err, "Look for the rows in the table before you load them again.");
	return false;
}

bool
commit_and_confirm(Connection *connection, bool xid_logged, LoadError *err)
{
	Receipt receipt = {.xid_logged = xid_logged};
	bool committed;

	progress_set_phase(PHASE_COMMIT);
	if (!commit_take_receipt(connection, &receipt, err) ||
		!interrupt_check(err))
		return false;

	interrupt_set_outcome(OUTCOME_UNKNOWN);
	committed = connection_execute(connection, "COMMIT", err);
	if (!committed && PQstatus(connection_handle(connection)) == CONNECTION_BAD)
		committed = settle_lost_commit(connection, &receipt, err);
	return committed;
}
