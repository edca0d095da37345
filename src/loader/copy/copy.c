/*
 * copy.c
 *	  The COPY method, on one connection or on one for each worker.
 *
 * With "copy", the workers take turns at one stream on the leader.  With
 * "parallel-copy", each has a stream in a branch, which is a transaction on a
 * connection of its own; see transaction.h.
 */
#include "loader/copy/copy.h"

#include <stdio.h>
#include <stdlib.h>

#include "loader/commit/twophase.h"
#include "loader/copy/copyworker.h"
#include "loader/copy/setaside.h"
#include "loader/copyin/trialtable.h"
#include "loader/display/progress.h"
#include "loader/run/transaction.h"
#include "loader/server/blockers.h"
#include "loader/run/appname.h"
#include "loader/run/tablelock.h"
#include "loader/server/slots.h"

/* More threads than this cannot speed up the one backend that they feed. */
#define MAX_SHARING_WORKERS 2

/*
 * Is PREPARE sure to take this transaction?  Not if it has used a temporary or
 * foreign table, or one of Citus's, nor if a trigger may have run NOTIFY.
 */
/* clang-format off */
static const char preparable_sql[] =
	"WITH used AS (SELECT c.oid, relkind FROM pg_catalog.pg_locks "
	"  JOIN pg_catalog.pg_class c ON c.oid" EQ "relation "
	"  WHERE pid" EQ "pg_catalog.pg_backend_pid()) "
	"SELECT pg_catalog.pg_my_temp_schema()" EQ "0 "
	"  AND NOT EXISTS (SELECT FROM used WHERE relkind" EQ "'f') "
	"  AND NOT (EXISTS (SELECT FROM used JOIN pg_catalog.pg_trigger ON tgrelid" EQ "used.oid "
	"      WHERE NOT tgisinternal) "
	"    AND EXISTS (SELECT FROM pg_catalog.pg_proc WHERE oid OPERATOR(pg_catalog.>=) 16384 "
	"      AND prosrc OPERATOR(pg_catalog.~*) 'notif'))";
/* clang-format on */

/* The method's state. */
typedef struct Copy
{
	TableLoad *load;
	CopyPlan plan;
	Buffer trial_name;
	SetAside aside;
	bool parallel; /* each worker has a stream of its own, in a branch */
	int room;	   /* for prepared branches; see twophase_count_room */
	int nworkers;
	CopyWorker *workers; /* one that could not start has no stream */
} Copy;

/* Create the method's state, with a plan that sends text to the table. */
static Copy *
create_state(TableLoad *load)
{
	Copy *copy = load->method_state = memory_alloc(1, sizeof(Copy));

	copy->load = load;
	copyplan_init(&copy->plan, load);
	load->used_savepoints = load->options.max_errors > 0;
	snprintf(load->summary.wal, sizeof(load->summary.wal), "%s",
			 load->table->unlogged ? "none" : "rows");
	return copy;
}

/*
 * The assess step.  COPY serves any table, so this never declines; it only
 * settles how the rows will be sent.
 */
static Verdict
assess(TableLoad *load, LoadError *err)
{
	CopyPlan *plan = &create_state(load)->plan;

	return copyplan_consider_binary(plan, load, err) &&
				   copyplan_prepare_to_skip(plan, load, err)
			   ? METHOD_SERVES
			   : METHOD_FAILS;
}

/* The assess step of parallel-copy, which also needs connections to prepare. */
static Verdict
assess_parallel(TableLoad *load, LoadError *err)
{
	Verdict verdict = assess(load, err);
	Copy *copy = load->method_state;

	slots_count(&load->run->slots, load->run->leader);
	copy->room = TWOPHASE_NOT_ALLOWED;
	if (verdict != METHOD_SERVES || load->table->is_sharded)
		return verdict;
	return twophase_count_room(load->run->leader, &copy->room, err)
			   ? METHOD_SERVES
			   : METHOD_FAILS;
}

/* The assess step of a dry run: tell the user what it does not check. */
static Verdict
assess_trial(TableLoad *load, LoadError *err)
{
	(void) err;
	create_state(load);
	progress_notice(
		false,
		"plan: load with COPY; this checks the rows in a temporary table, without triggers, keys and other servers' constraints");
	return METHOD_SERVES;
}

/* Decide how many workers to use, and set them up, as yet without streams. */
static void
create_workers(Copy *copy, bool parallel)
{
	int wanted = workers_count(copy->load);

	if (parallel && copy->room != TWOPHASE_NOT_ALLOWED && copy->room < wanted)
	{
		progress_notice(
			false,
			"using fewer workers, since the server has room for no more prepared transactions");
		wanted = copy->room;
	}
	copy->parallel = parallel;
	copy->nworkers =
		parallel || wanted < MAX_SHARING_WORKERS ? wanted : MAX_SHARING_WORKERS;
	copy->workers = memory_alloc(copy->nworkers, sizeof(CopyWorker));
	for (int i = 0; i < copy->nworkers; i++)
		copy->workers[i] =
			(CopyWorker){.plan = &copy->plan,
						 .shares_stream = !parallel,
						 .skips_rows = copy->load->options.max_errors > 0,
						 .window = UINT32_MAX};
}

/*
 * Does this worker have a stream that it must end and free?  A shared stream
 * belongs to the first worker.
 */
static bool
owns_stream(const Copy *copy, int index)
{
	return copy->workers[index].stream != NULL &&
		   (copy->parallel || index == 0);
}

/* Start a COPY for the worker, in the connection's open transaction. */
static bool
open_stream(Copy *copy, CopyWorker *worker, Connection *connection,
			LoadError *err)
{
	worker->stream = copystream_create(connection, copy->load->table);
	return copyplan_lock_types(&copy->plan, connection, err) &&
		   (worker != copy->workers ||
			copyplan_find_not_nulls(&copy->plan, connection, err)) &&
		   appname_show(copy->load, connection, PHASE_LOAD, err) &&
		   copyworker_open(worker, reader_first_source(copy->load->reader),
						   err);
}

/* Give up any open statement, and free the worker's stream if it has one. */
static void
close_stream(CopyWorker *worker)
{
	if (worker->stream != NULL)
		copystream_abandon(worker->stream);
	copystream_free(worker->stream);
	worker->stream = NULL;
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
		open_stream(copy, worker, connection, err))
	{
		transaction_add_branch(transaction, connection);
		return true;
	}
	close_stream(worker);
	connection_close(connection);
	return false;
}

/* Set up workers that share one stream, and open that on the leader. */
static Verdict
open_on_leader(Copy *copy, LoadError *err)
{
	create_workers(copy, false);
	return open_stream(copy, &copy->workers[0], copy->load->run->leader, err)
			   ? METHOD_SERVES
			   : METHOD_FAILS;
}

/*
 * The prepare step on one connection: truncate the table or keep its writers
 * out and set its indexes aside, if asked to, and start a COPY on the leader,
 * which locks the table.
 */
static Verdict
prepare(TableLoad *load, LoadError *err)
{
	const LoadOptions *options = &load->options;
	const Table *table = load->table;
	Copy *copy = load->method_state;
	Buffer sql = {0};
	bool ok;

	if (options->truncate)
		buffer_printf(&sql, "TRUNCATE %s%s", table->only, table->name);
	else if (options->locking == LOCKING_EXCLUSIVE &&
			 !load->run->options->truncate)
		buffer_printf(&sql, "LOCK TABLE %s%s IN SHARE ROW EXCLUSIVE MODE",
					  table->only, table->name);
	ok = tablelock_begin(load, err) &&
		 (sql.len == 0 ||
		  connection_execute(load->run->leader, sql.data, err)) &&
		 setaside_begin(&copy->aside, load, err);
	buffer_free(&sql);
	load->used_savepoints |= copy->aside.count > 0;
	return ok ? open_on_leader(copy, err) : METHOD_FAILS;
}

/*
 * The prepare step of a dry run: create the trial table, and start a COPY into
 * that instead of the target.
 */
static Verdict
prepare_trial(TableLoad *load, LoadError *err)
{
	Copy *copy = load->method_state;
	Connection *leader = load->run->leader;

	if (!tablelock_begin(load, err) ||
		!trialtable_create(load->table, load->reader, leader, &copy->trial_name,
						   err))
		return METHOD_FAILS;
	copy->plan.form.target = copy->trial_name.data;
	copy->plan.form.defaults = DEFAULTS_NULL;
	return open_on_leader(copy, err);
}

/*
 * Open the connection for parallel-copy's first branch.  Returns NULL if the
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
	else if (copy->room != TWOPHASE_NOT_ALLOWED && copy->room < 2)
		progress_notice(
			false,
			"using one connection, since the server has no room for more prepared transactions");
	else if ((first = slots_connect(&load->run->slots, 0, &why)) == NULL)
		progress_notice(
			false,
			"using one connection, since the server has no more to spare");
	return first;
}

/*
 * The prepare step of parallel-copy: start a COPY in the first branch, or else
 * fall back on the leader.  The other workers open their own branches as they
 * start.
 */
static Verdict
prepare_parallel(TableLoad *load, LoadError *err)
{
	Copy *copy = load->method_state;
	Connection *first = connect_first_branch(copy);

	if (first == NULL)
		return prepare(load, err);
	create_workers(copy, true);
	if (copy->room == TWOPHASE_NOT_ALLOWED)
		progress_detail(
			"the workers will commit one after another, without prepared transactions");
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
 * Give a worker its stream, in its own thread: it shares the first worker's, or
 * opens a branch.  Returns NULL if it can get none.
 */
static void *
start_worker(void *arg, int index, LoadError *err)
{
	Copy *copy = arg;
	CopyWorker *worker = &copy->workers[index];
	Connection *connection;

	if (!copy->parallel && index > 0)
		worker->stream = copy->workers[0].stream;
	if (worker->stream != NULL)
		return worker;

	if ((connection = slots_connect(&copy->load->run->slots, index, err)) ==
		NULL)
		return NULL;
	return open_branch(copy, worker, connection, err) ? worker : NULL;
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

/*
 * After a failure, end every stream and leave in *err the error that comes
 * first in the input.  COPY's errors reach us late, so a server may have
 * refused a row before the one that we heard of first.
 */
static void
find_first_error(const Copy *copy, LoadError *err)
{
	const Reader *reader = copy->load->reader;

	for (int i = 0; i < copy->nworkers; i++)
	{
		CopyStream *stream = copy->workers[i].stream;
		int order;

		if (!owns_stream(copy, i))
			continue;
		copystream_abandon(stream);
		if (stream->failed_row == 0 || err->file == NULL)
			continue;
		order = reader_find_source(reader, stream->failure.file) -
				reader_find_source(reader, err->file);
		if (order < 0 || (order == 0 && stream->failure.line < err->line))
			*err = stream->failure;
	}
}

/* The load step: run the workers, and on failure find the earliest error. */
static bool
load_rows(TableLoad *load, LoadError *err)
{
	Copy *copy = load->method_state;
	WorkerSteps steps = {.nturns = copy->parallel ? 0 : NUM_TURNS,
						 .start = start_worker,
						 .process = copyworker_process,
						 .finish = copy->parallel ? finish_branch : NULL,
						 .arg = copy};

	if (workers_run(load, &steps, copy->nworkers, err))
		return true;
	find_first_error(copy, err);
	return false;
}

/* End any statement that is still open, and take the server's count of rows. */
static bool
end_streams(TableLoad *load, LoadError *err)
{
	const Copy *copy = load->method_state;

	for (int i = 0; i < copy->nworkers; i++)
	{
		CopyStream *stream = copy->workers[i].stream;

		if (!owns_stream(copy, i))
			continue;
		if (!copystream_end(stream, err))
			return false;
		load->summary.rows += stream->nrows;
		load->summary.server_seconds += stream->seconds;
	}
	return true;
}

/*
 * After an index has refused the rows, copy them again with the indexes in
 * place, so that COPY names the line.  err is kept unless that fails in the
 * same way.
 */
static void
find_line(const TableLoad *load, LoadError *err)
{
	TableLoad again = {.run = load->run,
					   .target = load->target,
					   .table = load->table,
					   .options = load->options};
	LoadError found = {0};

	again.options.max_errors = 0;
	again.options.workers_given = false;
	if (!setaside_undo(load, &found) ||
		(again.reader = reader_create_again(load->reader)) == NULL)
		return;
	progress_notice(
		false,
		"an index has refused a row; loading them again, to find its line");
	if (!(assess(&again, &found) == METHOD_SERVES &&
		  open_on_leader(again.method_state, &found) == METHOD_SERVES &&
		  load_rows(&again, &found) && end_streams(&again, &found)) &&
		found.file != NULL && strcmp(found.sqlstate, err->sqlstate) == 0)
		*err = found;
	copy_method.release(&again);
	reader_free(again.reader);
}

/* The finish step: end the COPY, and restore what was set aside. */
static bool
finish(TableLoad *load, LoadError *err)
{
	const Copy *copy = load->method_state;

	if (!end_streams(load, err))
		return false;
	if (setaside_restore(&copy->aside, load, err))
		return true;
	if (strcmp(err->sqlstate, SQLSTATE_UNIQUE) == 0 ||
		strcmp(err->sqlstate, SQLSTATE_EXCLUSION) == 0 ||
		strcmp(err->sqlstate, SQLSTATE_LIMIT_EXCEEDED) == 0 ||
		strncmp(err->sqlstate, "22", 2) == 0)
		find_line(load, err);
	return false;
}

/* The finish step of parallel-copy, which also settles how it will commit. */
static bool
finish_parallel(TableLoad *load, LoadError *err)
{
	const Copy *copy = load->method_state;
	bool ok = finish(load, err);
	bool preparable = true;

	if (!copy->parallel || copy->room == TWOPHASE_NOT_ALLOWED)
		return ok;
	for (int i = 0; ok && preparable && i < copy->nworkers; i++)
		if (owns_stream(copy, i))
			ok = connection_ask(copy->workers[i].stream->connection,
								preparable_sql, NULL, &preparable, err);
	if (ok && !preparable)
	{
		progress_notice(
			false,
			"the workers commit one after another, since NOTIFY, a temporary table or a foreign one may keep them from being prepared");
		transaction_forgo_two_phases(load->run->transaction);
	}
	return ok;
}

/* The finish step of a dry run, which also frees the trial table's name. */
static bool
finish_trial(TableLoad *load, LoadError *err)
{
	const Copy *copy = load->method_state;

	return finish(load, err) &&
		   connection_executef(load->run->leader, err, "DROP TABLE %s",
							   copy->trial_name.data);
}

/* The release step: give up any open statements, and free the state. */
static void
release(TableLoad *load)
{
	Copy *copy = load->method_state;

	for (int i = 0; i < copy->nworkers; i++)
	{
		if (owns_stream(copy, i))
			close_stream(&copy->workers[i]);
		copyworker_free(&copy->workers[i]);
	}
	free(copy->workers);
	buffer_free(&copy->trial_name);
	setaside_free(&copy->aside);
	copyplan_free(&copy->plan);
	free(copy);
}

const Method copy_method = {"copy", assess, prepare, load_rows,
							finish, NULL,	release};
const Method parallel_copy_method = {"parallel-copy",  assess_parallel,
									 prepare_parallel, load_rows,
									 finish_parallel,  NULL,
									 release};
const Method copy_trial_method = {"copy",	 assess_trial, prepare_trial,
								  load_rows, finish_trial, NULL,
								  release};
const Method parallel_copy_trial_method = {
	"parallel-copy", assess_trial, prepare_trial, load_rows,
	finish_trial,	 NULL,		   release};
