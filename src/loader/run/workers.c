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
#include "loader/display/progress.h"
#include "loader/run/interrupt.h"
#include "loader/run/rejects.h"
#include "loader/run/verify.h"
#include "loader/server/login.h"

/* About as much input as a worker loads in the time that starting one takes. */
#define WORKER_COST_BYTES (512.0 * 1024)

/* On fewer CPUs, a few workers still cover each other's waits. */
#define MIN_CPU_LIMIT 4

#define NEVER UINT64_MAX

typedef struct Crew
{
	Load *load;
	const CrewTask *task;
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
	LoadError start_error; /* why the crew is smaller than planned */
} Crew;

struct Job
{
	Crew *crew;
	int index;
	pthread_t thread;

	RowBatch *batch;
	bool had_turn[NUM_TURNS];
	BadRows bad;

	Summary totals;
};

/*
 * Workers beyond the CPUs only cost, unless the server does their work or has
 * CPUs of its own.
 */
static int
count_useful_workers(const Load *load)
{
	const Options *options = load->options;
	int limit = options->ncpus > MIN_CPU_LIMIT ? options->ncpus : MIN_CPU_LIMIT;

	if (options->method == METHOD_PARALLEL_COPY ||
		!login_is_local(connection_handle(load->leader)))
		return options->jobs;
	return options->jobs < limit ? options->jobs : limit;
}

int
crew_size(const Load *load)
{
	int64_t bytes = reader_expected_bytes(load->reader);
	int useful = count_useful_workers(load);
	double best;

	if (bytes < 0)
		return useful;

	/* The server starts backends one by one: minimise n * cost + work / n. */
	best = floor(sqrt((double) bytes / WORKER_COST_BYTES)) + 1;
	return best < useful ? (int) best : useful;
}

/* Record a failure that concerns the input from position on. */
static void
stop_crew(Crew *crew, uint64_t position, const LoadError *err)
{
	bool in_input = err->file != NULL;

	if (!in_input)
		position = 0;

	pthread_mutex_lock(&crew->lock);
	if (position < crew->stop_position)
	{
		/* A later failure of another kind is likely a consequence. */
		if (in_input || crew->stop_position == NEVER)
			crew->error = *err;
		crew->stop_position = position;
		for (int i = 0; i < crew->nworkers; i++)
			pthread_cond_broadcast(&crew->turn_came[i]);
	}
	pthread_mutex_unlock(&crew->lock);
	reader_stop_at(crew->load->reader, position);
}

static bool
has_failed(Crew *crew)
{
	bool failed;

	pthread_mutex_lock(&crew->lock);
	failed = crew->stop_position != NEVER;
	pthread_mutex_unlock(&crew->lock);
	return failed;
}

bool
job_await_turn(Job *job, Turn turn, LoadError *err)
{
	Crew *crew = job->crew;
	uint64_t position = job->batch->position;
	bool stopped;

	if (turn > 0)
		job_end_turn(job, turn - 1);

	pthread_mutex_lock(&crew->lock);
	while (crew->turn_of[turn] < position && crew->stop_position > position)
		pthread_cond_wait(&crew->turn_came[position % crew->nworkers],
						  &crew->lock);
	stopped = crew->stop_position <= position;
	if (stopped)
		*err = crew->error;
	pthread_mutex_unlock(&crew->lock);
	return !stopped;
}

static void
pass_turn(Job *job, Turn turn)
{
	Crew *crew = job->crew;
	uint64_t next = job->batch->position + 1;
	LoadError stopped;

	if (job->had_turn[turn] || !job_await_turn(job, turn, &stopped))
		return;
	job->had_turn[turn] = true;

	pthread_mutex_lock(&crew->lock);
	crew->turn_of[turn] = next;
	pthread_mutex_unlock(&crew->lock);
	pthread_cond_broadcast(&crew->turn_came[next % crew->nworkers]);
}

void
job_end_turn(Job *job, Turn turn)
{
	if (turn != TURN_OUTPUT)
		pass_turn(job, turn);
}

bool
job_reject(Job *job, uint32_t row, bool excusable, const LoadError *err)
{
	badrows_add(&job->bad, row, excusable, err);
	return excusable && job->bad.count <= job->crew->load->options->max_errors;
}

/* Fail for the batch's first bad row that is not excused, if it has one. */
static bool
settle_batch(Job *job, LoadError *err)
{
	Load *load = job->crew->load;
	const RowBatch *batch = job->batch;
	const uint32_t *bad_rows = badrows_sort(&job->bad);

	for (uint32_t i = 0; i < job->bad.count; i++)
	{
		const Row *row = &batch->rows[bad_rows[i]];

		if (!badrows_get(&job->bad, i, err) || load->options->max_errors == 0 ||
			!rejects_add(load->rejects, batch, row, err))
			return false;
	}
	return load->verifier == NULL ||
		   verifier_add(load->verifier, batch, bad_rows, job->bad.count, err);
}

static bool
work_on_batch(Job *job, void *worker, LoadError *err)
{
	Crew *crew = job->crew;
	const RowBatch *batch = job->batch;

	memset(job->had_turn, 0, sizeof(job->had_turn));
	badrows_clear(&job->bad);

	if (!crew->task->process(worker, job, batch, err) ||
		(crew->nturns > TURN_OUTPUT &&
		 !job_await_turn(job, TURN_OUTPUT, err)) ||
		!settle_batch(job, err))
		return false;
	if (crew->nturns > 0)
		pass_turn(job, crew->nturns - 1);

	job->totals.bytes += batch->file_bytes;
	progress_add(batch->file_bytes, batch->nrows - job->bad.count);
	return true;
}

static bool
work_on_input(Job *job, void *worker, LoadError *err)
{
	for (;;)
	{
		double start = progress_now();
		ReadResult result =
			reader_next(job->crew->load->reader, job->batch, err);
		double read = progress_now();

		job->totals.read_seconds += read - start;
		if (result == READ_ERROR || !interrupt_check(err))
			return false;
		if (result == READ_END)
			return true;
		if (!work_on_batch(job, worker, err))
			return false;
		job->totals.work_seconds += progress_now() - read;
	}
}

static void
note_start_failure(Crew *crew, int index, const LoadError *err)
{
	if (index == 0)
		stop_crew(crew, 0, err);
	pthread_mutex_lock(&crew->lock);
	crew->start_error = *err;
	pthread_mutex_unlock(&crew->lock);
}

static void *
run_worker(void *arg)
{
	Job *job = arg;
	Crew *crew = job->crew;
	const CrewTask *task = crew->task;
	LoadError err;
	void *worker = task->start(task->arg, job->index, &err);

	if (worker == NULL)
	{
		note_start_failure(crew, job->index, &err);
		return NULL;
	}
	job->totals.jobs = 1;
	job->batch = batch_create();

	if (!work_on_input(job, worker, &err))
		stop_crew(crew, job->batch->position, &err);
	else if (task->finish != NULL && !has_failed(crew) &&
			 !task->finish(worker, &err))
		stop_crew(crew, NEVER - 1, &err);

	batch_free(job->batch);
	badrows_free(&job->bad);
	return NULL;
}

/* The calling thread is the first worker. */
static void
run_workers(Crew *crew, Job *jobs)
{
	int nthreads = 1;

	for (int i = 0; i < crew->nworkers; i++)
		jobs[i] = (Job){.crew = crew, .index = i};

	for (; nthreads < crew->nworkers; nthreads++)
	{
		Job *job = &jobs[nthreads];
		int failure = pthread_create(&job->thread, NULL, run_worker, job);
		LoadError err;

		if (failure != 0)
		{
			error_set(&err, "could not start a thread: %s", strerror(failure));
			note_start_failure(crew, nthreads, &err);
			break;
		}
	}
	run_worker(&jobs[0]);
	for (int i = 1; i < nthreads; i++)
		pthread_join(jobs[i].thread, NULL);
}

static void
add_up(const Crew *crew, const Job *jobs, Summary *summary)
{
	summary->jobs = 0;
	for (int i = 0; i < crew->nworkers; i++)
	{
		summary->jobs += jobs[i].totals.jobs;
		summary->bytes += jobs[i].totals.bytes;
		summary->read_seconds += jobs[i].totals.read_seconds;
		summary->work_seconds += jobs[i].totals.work_seconds;
	}
	summary->rejected = rejects_count(crew->load->rejects);
}

static void
explain_size(const Crew *crew)
{
	const Options *options = crew->load->options;
	int njobs = crew->load->summary.jobs;
	char message[ERROR_TEXT_BYTES + 64];
	const char *why;

	if (njobs < crew->nworkers)
		why = crew->start_error.message;
	else if (options->jobs_given && crew_size(crew->load) < options->jobs)
		why = crew_size(crew->load) < count_useful_workers(crew->load)
				  ? "the input is small"
				  : "this machine has no more CPUs";
	else
		return;
	snprintf(message, sizeof(message), "used %d of %d workers: %s", njobs,
			 options->jobs, why);
	progress_notice(false, message);
}

bool
crew_run(Load *load, const CrewTask *task, int nworkers, LoadError *err)
{
	Job *jobs = memory_alloc(nworkers, sizeof(Job));
	Crew crew = {
		.load = load,
		.task = task,
		.nworkers = nworkers,
		.nturns = load->options->max_errors > 0 || load->verifier != NULL
					  ? NUM_TURNS
					  : task->nturns,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.turn_came = memory_alloc(nworkers, sizeof(pthread_cond_t)),
		.stop_position = NEVER,
	};

	for (int i = 0; i < nworkers; i++)
		pthread_cond_init(&crew.turn_came[i], NULL);
	reader_set_ordered(load->reader, crew.nturns > 0 || nworkers == 1);
	progress_set_phase(PHASE_LOAD);

	run_workers(&crew, jobs);
	add_up(&crew, jobs, &load->summary);
	reader_report_doubts(load->reader);

	for (int i = 0; i < nworkers; i++)
		pthread_cond_destroy(&crew.turn_came[i]);
	free(crew.turn_came);
	free(jobs);

	if (crew.stop_position != NEVER)
	{
		*err = crew.error;
		return false;
	}
	explain_size(&crew);
	return interrupt_check(err) && reader_finish(load->reader, err);
}
