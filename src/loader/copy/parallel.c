/*
 * parallel.c
 *	  The parallel-copy method, which runs a COPY for each worker.
 *
 * Each has its stream in a branch, which is a transaction on a connection of
 * its own; see transaction.h.  With one worker or one connection, the steps are
 * those of the COPY method.
 */
#include "loader/copy/parallel.h"

#include "loader/commit/room.h"
#include "loader/copy/copy.h"
#include "loader/copy/crew.h"
#include "loader/display/progress.h"
#include "loader/run/transaction.h"
#include "loader/server/blockers.h"
#include "loader/server/slots.h"

/* In a stored expression: a call of pg_notify(), and one of a user's function.
 */
#define CALLS_NOTIFY " OPERATOR(pg_catalog.~) ':funcid 3036 '"
#define CALLS_USERS " OPERATOR(pg_catalog.~) ':(op)?funcid [0-9]{5,} '"

/*
 * Is PREPARE likely to take this transaction?  Not if it has used a temporary
 * or foreign table, nor if a default, a check or a trigger may have run NOTIFY.
 */
/* clang-format off */
static const char preparable_sql[] =
	"WITH used AS (SELECT c.oid, relkind FROM pg_catalog.pg_locks "
	"  JOIN pg_catalog.pg_class c ON c.oid" EQ "relation "
	"  WHERE pid" EQ "pg_catalog.pg_backend_pid()), "
	"code (tree) AS (SELECT adbin::pg_catalog.text FROM used JOIN pg_catalog.pg_attrdef ON adrelid" EQ "used.oid "
	"  UNION ALL SELECT conbin::pg_catalog.text FROM used JOIN pg_catalog.pg_constraint ON conrelid" EQ "used.oid) "
	"SELECT pg_catalog.pg_my_temp_schema()" EQ "0 "
	"  AND NOT EXISTS (SELECT FROM used WHERE relkind" EQ "'f') "
	"  AND NOT EXISTS (SELECT FROM code WHERE tree" CALLS_NOTIFY ") "
	"  AND NOT ((EXISTS (SELECT FROM code WHERE tree" CALLS_USERS ") "
	"      OR EXISTS (SELECT FROM used JOIN pg_catalog.pg_trigger ON tgrelid" EQ "used.oid "
	"        WHERE NOT tgisinternal)) "
	"    AND EXISTS (SELECT FROM pg_catalog.pg_proc WHERE oid OPERATOR(pg_catalog.>=) 16384 "
	"      AND (prosrc OPERATOR(pg_catalog.~*) 'notif' OR prosqlbody::pg_catalog.text" CALLS_NOTIFY ")))";
/* clang-format on */

/* Tell the user that the load will not be all or nothing, and why. */
static void
announce_obstacle(const char *obstacle)
{
	Buffer line = {0};

	buffer_printf(&line, "the workers commit one after another, since %s",
				  obstacle);
	progress_notice(false, line.data);
	buffer_free(&line);
}

/* The assess step, which also counts the connections and prepared slots. */
static Verdict
assess(TableLoad *load, LoadError *err)
{
	Verdict verdict = copy_method.assess(load, err);
	Copy *copy = load->method_state;
	Room room;

	slots_count(&load->run->slots, load->run->leader);
	if (verdict != METHOD_SERVES ||
		!room_measure(load->run->leader, &room, err))
		return METHOD_FAILS;
	copy->room = room.nfree;
	copy->obstacle = load->table->is_sharded ? "the table is sharded"
					 : !room.allows_any
						 ? "the server allows no prepared transactions"
					 : !room.may_decide ? ROOM_MAY_NOT_DECIDE
										: NULL;
	return METHOD_SERVES;
}

/*
 * Begin a branch on the connection, and start the worker's COPY in it.  The
 * run's transaction takes over the connection; on failure it is closed.
 */
static bool
open_branch(Copy *copy, CopyWorker *worker, Connection *connection,
			LoadError *err)
{
	Transaction *transaction = copy->load->run->transaction;

	if (transaction_begin_on(transaction, connection, err) &&
		crew_open_stream(copy, worker, connection, err))
	{
		transaction_add_branch(transaction, connection);
		return true;
	}
	crew_close_stream(worker);
	connection_close(connection);
	return false;
}

/*
 * Open the connection for the first branch.  Returns NULL if the
 * load is to run on the leader alone: either one worker is enough, or no other
 * connection can be used, which the user is told.
 */
static Connection *
connect_first_branch(const Copy *copy)
{
	const TableLoad *load = copy->load;
	Connection *first = NULL;
	LoadError why;

	if (workers_count(load) == 1)
		return NULL;
	if (connection_is_pooled(load->run->leader))
		progress_notice(
			false,
			"using one connection, since more might wait for each other at the pooler");
	else if (copy->obstacle == NULL && copy->room < 2)
		progress_notice(
			false,
			"using one connection, since the server has no room for more prepared transactions");
	else if ((first = slots_connect(&load->run->slots, 0, &why)) == NULL)
		progress_notice(
			false,
			"using one connection, since the server has no more to spare");
	return first;
}

/* Return how many workers to use: no more than can be prepared. */
static int
count_workers(const Copy *copy)
{
	int wanted = workers_count(copy->load);

	if (copy->obstacle != NULL || copy->room >= wanted)
		return wanted;
	progress_notice(
		false,
		"using fewer workers, since the server has room for no more prepared transactions");
	return copy->room;
}

/*
 * The prepare step: start a COPY in the first branch, or else
 * fall back on the leader.  The other workers open their own branches as they
 * start.
 */
static Verdict
prepare(TableLoad *load, LoadError *err)
{
	Copy *copy = load->method_state;
	Connection *first = connect_first_branch(copy);

	if (first == NULL)
		return copy_method.prepare(load, err);
	crew_create(copy, count_workers(copy), true);
	if (copy->obstacle != NULL)
		announce_obstacle(copy->obstacle);
	else if (!transaction_use_two_phases(load->run->transaction, load->table,
										 err))
	{
		connection_close(first);
		return METHOD_FAILS;
	}
	blockers_await_lock(load->run->leader, first);
	return open_branch(copy, &copy->workers[0], first, err) ? METHOD_SERVES
															: METHOD_FAILS;
}

/*
 * This is WorkerSteps.start: open the worker's branch, in its own thread.
 * Returns NULL if it can get none.
 */
static void *
start_worker(void *arg, int index, LoadError *err)
{
	Copy *copy = arg;
	CopyWorker *worker = &copy->workers[index];
	Connection *connection;

	if (worker->stream != NULL)
		return worker;
	connection = slots_connect(&copy->load->run->slots, index, err);
	return connection != NULL && open_branch(copy, worker, connection, err)
			   ? worker
			   : NULL;
}

/*
 * After a worker's last batch, end its COPY and check its deferred constraints.
 * Whatever can fail is to do so before the commit begins.
 */
static bool
finish_branch(void *arg, LoadError *err)
{
	CopyWorker *worker = arg;

	return copystream_end(worker->stream, err) &&
		   connection_execute(worker->stream->connection,
							  "SET CONSTRAINTS ALL IMMEDIATE", err);
}

/* The load step: run the workers, each at its own pace. */
static bool
load_rows(TableLoad *load, LoadError *err)
{
	Copy *copy = load->method_state;
	WorkerSteps steps = {.start = start_worker,
						 .process = copyworker_process,
						 .finish = finish_branch,
						 .arg = copy};

	return copy->parallel ? crew_run(copy, &steps, err)
						  : copy_method.load(load, err);
}

/* The finish step, which also settles how the load will commit. */
static bool
finish(TableLoad *load, LoadError *err)
{
	const Copy *copy = load->method_state;
	bool ok = copy_method.finish(load, err);
	bool preparable = true;

	if (!copy->parallel || copy->obstacle != NULL)
		return ok;
	for (int i = 0; ok && preparable && i < copy->nworkers; i++)
		if (copy->workers[i].stream != NULL)
			ok = connection_ask(copy->workers[i].stream->connection,
								preparable_sql, NULL, &preparable, err);
	if (ok && !preparable)
	{
		announce_obstacle(
			"NOTIFY, a temporary table or a foreign one may keep them from being prepared");
		transaction_forgo_two_phases(load->run->transaction);
	}
	return ok;
}

static void
release(TableLoad *load)
{
	copy_method.release(load);
}

const Method parallel_copy_method = {
	"parallel-copy", assess, prepare, load_rows, finish, NULL, release};
