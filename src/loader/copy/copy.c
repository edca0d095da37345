/*
 * copy.c
 *	  The COPY method, on one connection or on one for each worker.
 */
#include "loader/copy/copy.h"

#include <stdio.h>
#include <stdlib.h>

#include "loader/copy/copyworker.h"
#include "loader/copy/watchdog.h"
#include "loader/copyin/trialtable.h"
#include "loader/display/progress.h"
#include "loader/run/transaction.h"
#include "loader/server/blockers.h"

/* More threads than this cannot speed up the one backend that they feed. */
#define MAX_SHARING_WORKERS 2

/* The method's state. */
typedef struct Copy
{
	TableLoad *load;
	CopyPlan plan;
	Buffer trial_name;
	bool parallel; /* each worker has a stream of its own, in a branch */
	int nworkers;
	CopyWorker *workers; /* one that could not start has no stream */
	Watchdog *watchdog;
} Copy;

static Copy *
create_state(TableLoad *load)
{
	Copy *copy = load->method_state = memory_alloc(1, sizeof(Copy));

	copy->load = load;
	copyplan_init(&copy->plan, load);
	load->used_savepoints = load->run->options->max_errors > 0;
	snprintf(load->summary.wal, sizeof(load->summary.wal), "%s",
			 load->table->unlogged ? "none" : "rows");
	return copy;
}

/* COPY serves any table; this only settles how the rows will be sent. */
static Verdict
assess(TableLoad *load, LoadError *err)
{
	CopyPlan *plan = &create_state(load)->plan;

	return copyplan_consider_binary(plan, load, err) &&
				   copyplan_prepare_to_skip(plan, load, err)
			   ? METHOD_SERVES
			   : METHOD_FAILS;
}

static Verdict
assess_trial(TableLoad *load, LoadError *err)
{
	(void) err;
	create_state(load);
	progress_notice(
		false,
		"plan: load with COPY; this checks the rows in a temporary table, without triggers and keys");
	return METHOD_SERVES;
}

static void
create_workers(Copy *copy, bool parallel)
{
	int wanted = workers_count(copy->load);

	copy->parallel = parallel;
	copy->nworkers =
		parallel || wanted < MAX_SHARING_WORKERS ? wanted : MAX_SHARING_WORKERS;
	copy->workers = memory_alloc(copy->nworkers, sizeof(CopyWorker));
	for (int i = 0; i < copy->nworkers; i++)
		copy->workers[i] =
			(CopyWorker){.plan = &copy->plan,
						 .shares_stream = !parallel,
						 .skips_rows = copy->load->used_savepoints,
						 .window = UINT32_MAX};
}

static bool
owns_stream(const Copy *copy, int index)
{
	return copy->workers[index].stream != NULL &&
		   (copy->parallel || index == 0);
}

/* Start a COPY for the worker, in the connection's open transaction. */
static bool
open_stream(const Copy *copy, CopyWorker *worker, Connection *connection,
			LoadError *err)
{
	worker->stream = copystream_create(connection, copy->load->table);
	return copyplan_lock_types(&copy->plan, connection, err) &&
		   copyworker_open(worker, reader_first_source(copy->load->reader),
						   err);
}

static void
close_stream(CopyWorker *worker)
{
	if (worker->stream != NULL)
		copystream_abandon(worker->stream);
	copystream_free(worker->stream);
	worker->stream = NULL;
}

/* The same in a new branch, which takes over the connection, or else closes it.
 */
static bool
open_branch(const Copy *copy, CopyWorker *worker, Connection *connection,
			LoadError *err)
{
	Transaction *transaction = copy->load->run->transaction;

	if (transaction_begin_branch(transaction, connection, err) &&
		open_stream(copy, worker, connection, err))
	{
		transaction_add_branch(transaction, connection);
		return true;
	}
	close_stream(worker);
	connection_close(connection);
	return false;
}

static Verdict
open_on_leader(Copy *copy, LoadError *err)
{
	create_workers(copy, false);
	return open_stream(copy, &copy->workers[0], copy->load->run->leader, err)
			   ? METHOD_SERVES
			   : METHOD_FAILS;
}

static Verdict
prepare(TableLoad *load, LoadError *err)
{
	Connection *leader = load->run->leader;
	Buffer sql = {0};
	bool ok;

	blockers_await_lock(leader, leader);
	buffer_printf(&sql, "TRUNCATE %s%s", load->table->only, load->table->name);
	ok = !load->run->options->truncate ||
		 connection_execute(leader, sql.data, err);
	buffer_free(&sql);
	return ok ? open_on_leader(load->method_state, err) : METHOD_FAILS;
}

static Verdict
prepare_trial(TableLoad *load, LoadError *err)
{
	Copy *copy = load->method_state;
	Connection *leader = load->run->leader;

	blockers_await_lock(leader, leader);
	if (!trialtable_create(load->table, load->reader, leader, true,
						   &copy->trial_name, err))
		return METHOD_FAILS;
	copy->plan.form.target = copy->trial_name.data;
	copy->plan.form.defaults = DEFAULTS_NULL;
	return open_on_leader(copy, err);
}

/* The first branch's connection, or NULL if the leader will do, or will have
 * to. */
static Connection *
connect_first_branch(const TableLoad *load)
{
	Connection *first = NULL;
	LoadError why;

	if (workers_count(load) == 1)
		return NULL;
	if (connection_is_pooled(load->run->leader))
		progress_notice(
			false,
			"using one connection, since more might wait for each other at the pooler");
	else if ((first = connection_clone(load->run->leader, &why)) == NULL)
		progress_notice(false,
						"using one connection, since the server has no more");
	return first;
}

static Verdict
prepare_parallel(TableLoad *load, LoadError *err)
{
	Copy *copy = load->method_state;
	Connection *first = connect_first_branch(load);

	if (first == NULL)
		return prepare(load, err);
	create_workers(copy, true);
	blockers_await_lock(load->run->leader, first);
	return open_branch(copy, &copy->workers[0], first, err) ? METHOD_SERVES
															: METHOD_FAILS;
}

/* In the worker's thread: share the first worker's stream, or open a branch. */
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

	if ((connection = connection_clone(copy->load->run->leader, err)) == NULL)
		return NULL;
	watchdog_add(copy->watchdog, connection);
	return open_branch(copy, worker, connection, err) ? worker : NULL;
}

/* In a branch, whatever can fail must do so before the first of the commits. */
static bool
finish_branch(void *arg, LoadError *err)
{
	CopyWorker *worker = arg;

	return copystream_end(worker->stream, err) &&
		   connection_execute(worker->stream->connection,
							  "SET CONSTRAINTS ALL IMMEDIATE", err);
}

static int
index_of_file(FileList files, const char *name)
{
	int index = 0;

	while (index < files.count - 1 &&
		   file_display_name(files.paths[index]) != name)
		index++;
	return index;
}

/* A server may have refused a row before the one that we heard of first. */
static void
find_first_error(const Copy *copy, LoadError *err)
{
	FileList files = copy->load->files;

	for (int i = 0; i < copy->nworkers; i++)
	{
		CopyStream *stream = copy->workers[i].stream;
		int order;

		if (!owns_stream(copy, i))
			continue;
		copystream_abandon(stream);
		if (stream->failed_row == 0 || err->file == NULL)
			continue;
		order = index_of_file(files, stream->failure.file) -
				index_of_file(files, err->file);
		if (order < 0 || (order == 0 && stream->failure.line < err->line))
			*err = stream->failure;
	}
}

static bool
run_workers(Copy *copy, LoadError *err)
{
	WorkerSteps steps = {.nturns = copy->parallel ? 0 : NUM_TURNS,
						 .start = start_worker,
						 .process = copyworker_process,
						 .finish = copy->parallel ? finish_branch : NULL,
						 .arg = copy};

	if (workers_run(copy->load, &steps, copy->nworkers, err))
		return true;
	find_first_error(copy, err);
	return false;
}

/* The leader holds no rows of a parallel load, so the watchdog can have it. */
static bool
load_rows(TableLoad *load, LoadError *err)
{
	Copy *copy = load->method_state;
	bool ok;

	if (!copy->parallel)
		return run_workers(copy, err);
	if ((copy->watchdog = watchdog_start(load->run->leader, err)) == NULL)
		return false;
	watchdog_add(copy->watchdog, copy->workers[0].stream->connection);
	ok = run_workers(copy, err);
	return watchdog_stop(copy->watchdog, err) && ok;
}

/* End the statement that is still open, and take the server's count of rows. */
static bool
finish(TableLoad *load, LoadError *err)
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
	copyplan_free(&copy->plan);
	free(copy);
}

const Method copy_method = {"copy",	   assess, prepare,
							load_rows, finish, release};
const Method parallel_copy_method = {"parallel-copy", assess, prepare_parallel,
									 load_rows,		  finish, release};
const Method copy_trial_method = {"copy",	 assess_trial, prepare_trial,
								  load_rows, finish,	   release};
const Method parallel_copy_trial_method = {
	"parallel-copy", assess_trial, prepare_trial, load_rows, finish, release};
