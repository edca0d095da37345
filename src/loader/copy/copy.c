/*
 * copy.c
 *	  The COPY method, on one connection or on one for each worker.
 */
#include "loader/copy/copy.h"

#include <stdio.h>
#include <stdlib.h>

#include "input/io/file.h"
#include "loader/copy/copyplan.h"
#include "loader/copy/copyworker.h"
#include "loader/copy/watchdog.h"
#include "loader/copyin/trialtable.h"
#include "loader/display/progress.h"
#include "loader/run/advance.h"
#include "loader/run/interrupt.h"
#include "loader/run/rejects.h"
#include "loader/run/transaction.h"
#include "loader/run/verify.h"

/* More threads than this cannot speed up the one backend that they feed. */
#define MAX_SHARING_WORKERS 2

typedef struct Copy
{
	TableLoad *load;
	CopyPlan plan;
	Buffer trial_name;
	int nworkers;
	CopyWorker *workers; /* one that could not start has no stream */
	bool parallel;
	Watchdog *watchdog;
} Copy;

static bool
owns_stream(const Copy *copy, int index)
{
	return copy->workers[index].stream != NULL &&
		   (copy->parallel || index == 0);
}

static bool
prepare_target(Copy *copy, Connection *connection, LoadError *err)
{
	const TableLoad *load = copy->load;
	Buffer sql = {0};
	bool ok;

	if (load->options->dry_run)
	{
		ok = trialtable_create(load, connection, true, &copy->trial_name, err);
		copy->plan.format.target = copy->trial_name.data;
		copy->plan.format.defaults = DEFAULTS_NULL;
		return ok;
	}
	if (!load->options->truncate)
		return true;
	buffer_printf(&sql, "TRUNCATE %s%s", load->table->only, load->table->name);
	ok = connection_execute(connection, sql.data, err);
	buffer_free(&sql);
	return ok;
}

/* Begin a transaction, and a COPY in it. */
static bool
open_stream(Copy *copy, CopyWorker *state, Connection *connection,
			LoadError *err)
{
	const TableLoad *load = copy->load;

	state->stream = copystream_create(connection, load->table);
	return transaction_begin(connection, load->options, err) &&
		   prepare_target(copy, connection, err) &&
		   copyplan_lock_types(&copy->plan, connection, err) &&
		   copyworker_open(state, reader_first_source(load->reader), err);
}

static void
close_stream(const Copy *copy, CopyWorker *state)
{
	Connection *connection = state->stream->connection;

	copystream_abandon(state->stream);
	transaction_rollback(connection);
	if (connection != copy->load->leader)
		connection_close(connection);
	copystream_free(state->stream);
	state->stream = NULL;
}

static void *
start_worker(void *arg, int index, LoadError *err)
{
	Copy *copy = arg;
	CopyWorker *state = &copy->workers[index];
	Connection *connection;

	if (!copy->parallel && index > 0)
		state->stream = copy->workers[0].stream;
	if (state->stream != NULL)
		return state;

	if ((connection = connection_clone(copy->load->leader, err)) == NULL)
		return NULL;
	watchdog_add(copy->watchdog, connection);
	if (open_stream(copy, state, connection, err))
		return state;
	close_stream(copy, state);
	return NULL;
}

/* Whatever can fail must do so before the first of the commits. */
static bool
finish_worker(void *arg, LoadError *err)
{
	CopyWorker *state = arg;

	return copystream_end(state->stream, err) &&
		   connection_execute(state->stream->connection,
							  "SET CONSTRAINTS ALL IMMEDIATE", err);
}

static int
index_of_file(const Options *options, const char *name)
{
	int index = 0;

	while (index < options->nfiles - 1 &&
		   file_display_name(options->files[index]) != name)
		index++;
	return index;
}

/* A server may have refused a row before the one that we heard of first. */
static void
find_first_error(const Copy *copy, LoadError *err)
{
	const Options *options = copy->load->options;

	for (int i = 0; i < copy->nworkers; i++)
	{
		CopyStream *stream = copy->workers[i].stream;
		int order;

		if (!owns_stream(copy, i))
			continue;
		copystream_abandon(stream);
		if (stream->failed_row == 0 || err->file == NULL)
			continue;
		order = index_of_file(options, stream->failure.file) -
				index_of_file(options, err->file);
		if (order < 0 || (order == 0 && stream->failure.line < err->line))
			*err = stream->failure;
	}
}

static bool
load_rows(Copy *copy, LoadError *err)
{
	TableLoad *load = copy->load;
	WorkerSteps steps = {.nturns = copy->parallel ? 0 : NUM_TURNS,
						 .start = start_worker,
						 .process = copyworker_process,
						 .finish = copy->parallel ? finish_worker : NULL,
						 .arg = copy};
	bool ok = workers_run(load, &steps, copy->nworkers, err) &&
			  (copy->parallel || copystream_end(copy->workers[0].stream, err));

	if (!ok)
		find_first_error(copy, err);
	for (int i = 0; i < copy->nworkers; i++)
	{
		if (!owns_stream(copy, i))
			continue;
		load->summary.rows += copy->workers[i].stream->nrows;
		load->summary.server_seconds += copy->workers[i].stream->seconds;
	}
	return ok;
}

static bool
run_single(Copy *copy, LoadError *err)
{
	TableLoad *load = copy->load;

	if (copy->nworkers > MAX_SHARING_WORKERS)
		copy->nworkers = MAX_SHARING_WORKERS;
	progress_await_lock(load->leader, load->leader);
	return open_stream(copy, &copy->workers[0], load->leader, err) &&
		   load_rows(copy, err) && transaction_conclude(load, err) &&
		   (load->options->dry_run || transaction_commit(load->leader, err));
}

static bool
commit_each(Connection *const *connections, int count, LoadError *err)
{
	/* From here on, stopping would do more harm than going on. */
	if (!interrupt_check(err))
		return false;
	interrupt_unwatch();

	for (int i = 0; i < count; i++)
	{
		if (transaction_commit(connections[i], err))
			continue;
		if (i == 0)
			return false;
		error_set(err, "the load is partial: %s", err->message);
		error_detail(err, "%d of %d workers had committed their rows.", i,
					 count);
		error_hint(
			err,
			"Delete this load's rows from the table before you load them again.");
		err->outcome = OUTCOME_UNKNOWN;
		return false;
	}
	return true;
}

static bool
conclude_parallel(const Copy *copy, LoadError *err)
{
	TableLoad *load = copy->load;
	Connection **connections = memory_alloc(copy->nworkers, sizeof(void *));
	LoadError failure;
	int count = 0;
	bool ok;

	for (int i = 0; i < copy->nworkers; i++)
		if (owns_stream(copy, i))
			connections[count++] = copy->workers[i].stream->connection;
	ok = (load->verifier == NULL ||
		  verifier_compare(load->verifier, connections, count, err)) &&
		 rejects_flush(load->rejects, err) &&
		 commit_each(connections, count, err);
	free(connections);

	/* Only now does one connection see all the rows. */
	if (ok && load->options->advance_sequences &&
		!advance_sequences(load->leader, load->table, &failure))
	{
		progress_notice(
			true,
			"the load was committed, but its sequences were not advanced");
		progress_notice(true, failure.message);
	}
	return ok;
}

/*
 * The first worker's connection has been opened; the leader's is the
 * watchdog's.
 */
static bool
run_parallel(Copy *copy, Connection *first, LoadError *err)
{
	bool ok;

	copy->parallel = true;
	progress_await_lock(copy->load->leader, first);
	if (!open_stream(copy, &copy->workers[0], first, err) ||
		(copy->watchdog = watchdog_start(copy->load->leader, err)) == NULL)
		return false;
	watchdog_add(copy->watchdog, first);
	ok = load_rows(copy, err);
	return watchdog_stop(copy->watchdog, err) && ok &&
		   conclude_parallel(copy, err);
}

/* NULL if one transaction on the leader will do, or will have to. */
static Connection *
connect_first_worker(const Copy *copy)
{
	const TableLoad *load = copy->load;
	Connection *first = NULL;
	LoadError why;

	if (load->summary.method != METHOD_PARALLEL_COPY || copy->nworkers == 1 ||
		load->options->dry_run)
		return NULL;
	if (connection_is_pooled(load->leader))
		progress_notice(
			false,
			"using one connection, since more might wait for each other at "
			"the pooler");
	else if ((first = connection_clone(load->leader, &why)) == NULL)
		progress_notice(false,
						"using one connection, since the server has no more");
	return first;
}

bool
copy_run(TableLoad *load, LoadError *err)
{
	int size = workers_count(load);
	Copy copy = {.load = load,
				 .nworkers = size,
				 .workers = memory_alloc(size, sizeof(CopyWorker))};
	Connection *first = NULL;
	bool ok;

	snprintf(load->summary.wal, sizeof(load->summary.wal), "%s",
			 load->table->unlogged ? "none" : "rows");
	if (load->options->dry_run)
		progress_notice(
			false,
			"plan: load with COPY; this checks the rows in a temporary table, "
			"without triggers and keys");
	copyplan_init(&copy.plan, load);
	ok = copyplan_consider_binary(&copy.plan, load, err) &&
		 copyplan_prepare_to_skip(&copy.plan, load, err);
	if (ok)
		first = connect_first_worker(&copy);
	for (int i = 0; i < size; i++)
		copy.workers[i] =
			(CopyWorker){.plan = &copy.plan,
						 .shares_stream = first == NULL,
						 .skips_rows = load->options->max_errors > 0,
						 .window = UINT32_MAX};
	ok = ok && (first != NULL ? run_parallel(&copy, first, err)
							  : run_single(&copy, err));

	for (int i = 0; i < size; i++)
	{
		if (owns_stream(&copy, i))
			close_stream(&copy, &copy.workers[i]);
		copyworker_free(&copy.workers[i]);
	}
	free(copy.workers);
	buffer_free(&copy.trial_name);
	copyplan_free(&copy.plan);
	return ok;
}
