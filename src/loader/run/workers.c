/*
 * workers.c
 *	  Run worker threads over the input, and keep the first error.
 *
 * A bad row stops the load only from its own batch on: earlier batches are
 * still worked through, since one of them may hold an earlier bad row.  Any
 * other failure stops everything.
 */
#include "loader/run/workers.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/badrows.h"
#include "base/clock.h"
#include "loader/display/progress.h"
#include "loader/server/interrupt.h"
#include "loader/reject/rejects.h"
#include "loader/reject/spared.h"
#include "loader/run/verify.h"
#include "loader/server/login.h"

/* About as much input as a worker loads in the time that starting one takes. */
#define WORKER_COST_BYTES (512.0 * 1024)

/* The same, if its connection is kept from table to table. */
#define KEPT_WORKER_COST_BYTES (128.0 * 1024)

/* On fewer CPUs, a few workers still cover each other's waits. */
#define MIN_CPU_LIMIT 4

#define NEVER UINT64_MAX

/* What the workers of one table share. */
typedef struct WorkerPool
{
	TableLoad *load;
	const WorkerSteps *steps;
	int nworkers;
	int nturns; /* if there are any, batches are numbered without gaps */

	pthread_mutex_t lock; /* guards the rest, and load->summary */
	uint64_t turn_of[NUM_TURNS];

	/*
	 * The batches that wait have consecutive positions, so position modulo
	 * nworkers gives each its own condition to wait on.
	 */
	pthread_cond_t *turn_came;

	uint64_t stop_position; /* NEVER until a failure */
	LoadError error;
	LoadError start_error; /* why the pool is smaller than planned */
} WorkerPool;

struct Worker
{
	WorkerPool *pool;
	int index;
	pthread_t thread;

	RowBatch *batch;
	bool had_turn[NUM_TURNS];
	BadRows bad;

	Summary totals;
};

/*
 * Return the most workers worth starting, whatever the input's size.  Workers
 * beyond the CPUs only cost, unless the server does their work or has CPUs of
 * its own.
 */
static int
count_useful_workers(const TableLoad *load)
{
	const LoadOptions *options = &load->options;
	int limit = options->ncpus > MIN_CPU_LIMIT ? options->ncpus : MIN_CPU_LIMIT;

	if (options->method == METHOD_PARALLEL_COPY ||
		!login_is_local(connection_handle(load->run->leader)))
		return options->max_workers;
	return options->max_workers < limit ? options->max_workers : limit;
}

int
workers_count(const TableLoad *load)
{
	int64_t bytes = reader_expected_bytes(load->reader);
	int useful = count_useful_workers(load);
	double cost =
		load->options.many_tables ? KEPT_WORKER_COST_BYTES : WORKER_COST_BYTES;
	double best;

	if (bytes < 0)
		return useful;

	/* The server starts backends one by one: minimise n * cost + work / n. */
	best = floor(sqrt((double) bytes / cost)) + 1;
	return best < useful ? (int) best : useful;
}

/*
 * Record a failure, and stop the work on batches from this position on.  An
 * error that has no place in the input stops all batches.
 */
static void
stop_pool(WorkerPool *pool, uint64_t position, const LoadError *err)
{
	bool in_input = err->file != NULL;

	if (!in_input)
		position = 0;

	pthread_mutex_lock(&pool->lock);
	if (position < pool->stop_position)
	{
		/* A later failure of another kind is likely a consequence. */
		if (in_input || pool->stop_position == NEVER)
			pool->error = *err;
		pool->stop_position = position;
		for (int i = 0; i < pool->nworkers; i++)
			pthread_cond_broadcast(&pool->turn_came[i]);
	}
	pthread_mutex_unlock(&pool->lock);
	reader_stop_at(pool->load->reader, position);
}

/* Has any worker recorded a failure? */
static bool
has_failed(WorkerPool *pool)
{
	bool failed;

	pthread_mutex_lock(&pool->lock);
	failed = pool->stop_position != NEVER;
	pthread_mutex_unlock(&pool->lock);
	return failed;
}

bool
worker_await_turn(Worker *worker, Turn turn, LoadError *err)
{
	WorkerPool *pool = worker->pool;
	uint64_t position = worker->batch->position;
	bool stopped;

	if (turn > 0)
		worker_end_turn(worker, turn - 1);

	pthread_mutex_lock(&pool->lock);
	while (pool->turn_of[turn] < position && pool->stop_position > position)
		pthread_cond_wait(&pool->turn_came[position % pool->nworkers],
						  &pool->lock);
	stopped = pool->stop_position <= position;
	if (stopped)
		*err = pool->error;
	pthread_mutex_unlock(&pool->lock);
	return !stopped;
}

/*
 * Hand a turn on to the next batch, unless that is done already.  This first
 * waits for the turn, since even a batch that has no use for it must pass it on
 * in order.
 */
static void
pass_turn(Worker *worker, Turn turn)
{
	WorkerPool *pool = worker->pool;
	uint64_t next = worker->batch->position + 1;
	LoadError stopped;

	if (worker->had_turn[turn] || !worker_await_turn(worker, turn, &stopped))
		return;
	worker->had_turn[turn] = true;

	pthread_mutex_lock(&pool->lock);
	pool->turn_of[turn] = next;
	pthread_mutex_unlock(&pool->lock);
	pthread_cond_broadcast(&pool->turn_came[next % pool->nworkers]);
}

void
worker_end_turn(Worker *worker, Turn turn)
{
	if (turn != TURN_OUTPUT)
		pass_turn(worker, turn);
}

bool
worker_reject(Worker *worker, uint32_t row, bool excusable,
			  const LoadError *err)
{
	badrows_add(&worker->bad, row, excusable, err);
	return excusable && badrows_count(&worker->bad) <=
							worker->pool->load->options.max_errors;
}

/* Record a bad row that is excused, and whose error *err is. */
static bool
skip_row(const TableLoad *load, const RowBatch *batch, uint32_t number,
		 WrittenCursor *cursor, LoadError *err)
{
	const Row *row = &batch->rows[number];
	SkippedRow skipped = {SKIP_BAD,
						  load->target,
						  batch->source,
						  {batch->data + row->offset, row->len},
						  batch_written_row(batch, number, cursor)};

	if (load->spared != NULL)
		spared_add(load->spared, batch, number);
	return rejects_add(load->run->rejects, &skipped, err);
}

/*
 * Record the batch's bad rows in input order, and give its other rows to the
 * verifier.  Fails for the first bad row that is not excused.
 */
static bool
settle_batch(Worker *worker, LoadError *err)
{
	TableLoad *load = worker->pool->load;
	const RowBatch *batch = worker->batch;
	const uint32_t *bad_rows = badrows_sort(&worker->bad);
	WrittenCursor cursor = {0};

	for (uint32_t i = 0; i < badrows_count(&worker->bad); i++)
		if (!badrows_get(&worker->bad, i, err) ||
			load->options.max_errors == 0 ||
			!skip_row(load, batch, bad_rows[i], &cursor, err))
			return false;
	return load->verifier == NULL ||
		   verifier_add(load->verifier, batch, bad_rows,
						badrows_count(&worker->bad), err);
}

/*
 * Have the method process the batch that was just read, then settle its bad
 * rows, pass its turns on and count its progress.
 */
static bool
work_on_batch(Worker *worker, void *state, LoadError *err)
{
	WorkerPool *pool = worker->pool;
	const RowBatch *batch = worker->batch;

	memset(worker->had_turn, 0, sizeof(worker->had_turn));
	badrows_clear(&worker->bad);

	if (!pool->steps->process(state, worker, batch, err) ||
		(pool->nturns > TURN_OUTPUT &&
		 !worker_await_turn(worker, TURN_OUTPUT, err)) ||
		!settle_batch(worker, err))
		return false;
	if (pool->nturns > 0)
		pass_turn(worker, pool->nturns - 1);

	worker->totals.rejected += badrows_count(&worker->bad);
	worker->totals.good += batch->nrows - badrows_count(&worker->bad);
	worker->totals.bytes += batch->file_bytes;
	progress_add(batch->file_bytes, batch->nrows - badrows_count(&worker->bad),
				 badrows_count(&worker->bad));
	return true;
}

/* Read and process batches until the input ends or something fails. */
static bool
work_on_input(Worker *worker, void *state, LoadError *err)
{
	for (;;)
	{
		double start = clock_now();
		ReadResult result =
			reader_next(worker->pool->load->reader, worker->batch, err);
		double read = clock_now();

		worker->totals.read_seconds += read - start;
		if (result == READ_ERROR || !interrupt_check(err))
			return false;
		if (result == READ_END)
			return true;
		if (!work_on_batch(worker, state, err))
			return false;
		worker->totals.work_seconds += clock_now() - read;
	}
}

/*
 * Record why a worker could not start.  The load goes on without it, unless it
 * is the first.
 */
static void
note_start_failure(WorkerPool *pool, int index, const LoadError *err)
{
	if (index == 0)
		stop_pool(pool, 0, err);
	pthread_mutex_lock(&pool->lock);
	pool->start_error = *err;
	pthread_mutex_unlock(&pool->lock);
}

/* Take one worker through its steps.  Failures are recorded in the pool. */
static void *
run_worker(void *arg)
{
	Worker *worker = arg;
	WorkerPool *pool = worker->pool;
	const WorkerSteps *steps = pool->steps;
	LoadError err;
	void *state = steps->start(steps->arg, worker->index, &err);

	if (state == NULL)
	{
		note_start_failure(pool, worker->index, &err);
		return NULL;
	}
	worker->totals.nworkers = 1;
	worker->batch = batch_create();

	if (!work_on_input(worker, state, &err))
		stop_pool(pool, worker->batch->position, &err);
	else if (steps->finish != NULL && !has_failed(pool) &&
			 !steps->finish(state, &err))
		stop_pool(pool, NEVER - 1, &err);

	batch_free(worker->batch);
	badrows_free(&worker->bad);
	return NULL;
}

/* Run all the workers to their end.  The calling thread is the first one. */
static void
run_workers(WorkerPool *pool, Worker *workers)
{
	int nthreads = 1;

	for (int i = 0; i < pool->nworkers; i++)
		workers[i] = (Worker){.pool = pool, .index = i};

	for (; nthreads < pool->nworkers; nthreads++)
	{
		Worker *worker = &workers[nthreads];
		int failure = pthread_create(&worker->thread, NULL, run_worker, worker);
		LoadError err;

		if (failure != 0)
		{
			error_set(&err, "could not start a thread: %s", strerror(failure));
			note_start_failure(pool, nthreads, &err);
			break;
		}
	}
	run_worker(&workers[0]);
	for (int i = 1; i < nthreads; i++)
		pthread_join(workers[i].thread, NULL);
}

/* Add the workers' totals to the summary, once they have all ended. */
static void
add_up(const WorkerPool *pool, const Worker *workers, Summary *summary)
{
	summary->nworkers = 0;
	for (int i = 0; i < pool->nworkers; i++)
	{
		summary->nworkers += workers[i].totals.nworkers;
		summary->rejected += workers[i].totals.rejected;
		summary->good += workers[i].totals.good;
		summary->bytes += workers[i].totals.bytes;
		summary->read_seconds += workers[i].totals.read_seconds;
		summary->work_seconds += workers[i].totals.work_seconds;
	}
}

/*
 * Tell the user why fewer workers ran than were wanted: because some could not
 * start, or because -j asked for more than were useful.
 */
static void
explain_worker_count(const WorkerPool *pool)
{
	const LoadOptions *options = &pool->load->options;
	int nstarted = pool->load->summary.nworkers;
	char message[ERROR_TEXT_BYTES + 64];
	const char *why;

	if (nstarted < pool->nworkers)
		why = pool->start_error.message;
	else if (options->workers_given && !options->many_tables &&
			 workers_count(pool->load) < options->max_workers)
		why = workers_count(pool->load) < count_useful_workers(pool->load)
				  ? "the input is small"
				  : "this machine has no more CPUs";
	else
		return;
	snprintf(message, sizeof(message), "used %d of %d workers: %s", nstarted,
			 options->max_workers, why);
	progress_notice(false, message);
}

bool
workers_run(TableLoad *load, const WorkerSteps *steps, int nworkers,
			LoadError *err)
{
	Worker *workers = memory_alloc(nworkers, sizeof(Worker));
	WorkerPool pool = {
		.load = load,
		.steps = steps,
		.nworkers = nworkers,
		.nturns = load->options.max_errors > 0 || load->verifier != NULL
					  ? NUM_TURNS
					  : steps->nturns,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.turn_came = memory_alloc(nworkers, sizeof(pthread_cond_t)),
		.stop_position = NEVER,
	};

	for (int i = 0; i < nworkers; i++)
		pthread_cond_init(&pool.turn_came[i], NULL);
	reader_set_ordered(load->reader, pool.nturns > 0 || nworkers == 1);
	progress_set_phase(PHASE_LOAD);

	interrupt_set_reader(load->reader);
	run_workers(&pool, workers);
	interrupt_set_reader(NULL);
	add_up(&pool, workers, &load->summary);
	reader_report_doubts(load->reader);

	for (int i = 0; i < nworkers; i++)
		pthread_cond_destroy(&pool.turn_came[i]);
	free(pool.turn_came);
	free(workers);

	if (pool.stop_position != NEVER)
	{
		*err = pool.error;
		return false;
	}
	explain_worker_count(&pool);
	return interrupt_check(err) && reader_finish(load->reader, err);
}
