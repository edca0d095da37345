/*
 * workers.h
 *	  Run worker threads over the input, and keep the first error.
 *
 * A worker is a thread of the client.  The pool of workers knows nothing of the
 * methods, which give it their WorkerSteps.  It reads batches, hands each to a
 * worker, counts progress, and settles bad rows in input order.
 */
#ifndef BULKFILL_WORKERS_H
#define BULKFILL_WORKERS_H

#include "loader/run/run.h"

/* One worker thread, with the batch that it has in hand. */
typedef struct Worker Worker;

/* Steps that batches take one at a time, in input order, and in this order. */
typedef enum Turn
{
	TURN_DEFAULTS, /* drawing from sequences */
	TURN_OUTPUT,   /* sending rows on one connection; settling bad rows */
	NUM_TURNS
} Turn;

/* What a method has each worker do. */
typedef struct WorkerSteps
{
	/* How many of the turns, counting from the first, process may await. */
	int nturns;

	/*
	 * Make a worker's state, which is passed to the other steps.  This runs in
	 * the worker's thread, before its first batch; index counts from 0.
	 * Returning NULL for any worker but the first only makes the pool smaller.
	 */
	void *(*start)(void *arg, int index, LoadError *err);

	/* Load the batch's rows, passing those that are bad to worker_reject. */
	bool (*process)(void *state, Worker *worker, const RowBatch *batch,
					LoadError *err);

	/* After a worker's last batch, unless the load has failed.  May be NULL. */
	bool (*finish)(void *state, LoadError *err);

	void *arg;
} WorkerSteps;

/* Return how many workers the input's size, the CPUs and -j warrant. */
extern int workers_count(const TableLoad *load);

/*
 * Process the whole input with up to nworkers workers, and fill in the
 * summary's bytes, nworkers, good, rejected, read_seconds and work_seconds.  Of
 * several errors, the first in the input is returned.  The caller frees the
 * states that steps->start made.
 */
extern bool workers_run(TableLoad *load, const WorkerSteps *steps, int nworkers,
						LoadError *err);

/*
 * Report a bad row, in any order within the batch.  *err is its error, with its
 * place (batch_row_error, batch_locate_error).  If this returns false the load
 * will fail: process should look only for bad rows before this one, if it has
 * not yet, and then return true; the pool reports the right error.
 */
extern bool worker_reject(Worker *worker, uint32_t row, bool excusable,
						  const LoadError *err);

/*
 * Wait until all earlier batches have had this turn.  Fails if one of them
 * failed.  The turn lasts until worker_end_turn, or else until process returns;
 * TURN_OUTPUT always lasts that long.
 */
extern bool worker_await_turn(Worker *worker, Turn turn, LoadError *err);

/* Let the next batch have this turn.  Does nothing for TURN_OUTPUT. */
extern void worker_end_turn(Worker *worker, Turn turn);

#endif
