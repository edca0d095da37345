/*
 * directworker.h
 *	  One thread of a direct load: from batches of rows to ranges of pages.
 */
#ifndef BULKFILL_DIRECTWORKER_H
#define BULKFILL_DIRECTWORKER_H

#include "loader/direct/defaults.h"
#include "loader/direct/store.h"

typedef struct DirectWorker DirectWorker;

/* Whether a batch can go on after one of its rows. */
typedef enum RowOutcome
{
	GO_ON,
	STOP_AT_BAD_ROW, /* workers_run will report the row */
	STOP_FAILED
} RowOutcome;

/* What every step of one batch needs. */
typedef struct BatchContext
{
	DirectWorker *self;
	Worker *worker;
	const RowBatch *batch;
	LoadError *err;
} BatchContext;

/*
 * A function that takes a tuple for another server.  "foreign" is its
 * partition's number among the plan's foreign ones, or 0 if there are none.
 */
typedef RowOutcome (*Forwarder)(void *arg, const BatchContext *context,
								uint32_t row, int foreign, Tuple tuple);

/* The state of one worker, which it keeps from batch to batch. */
struct DirectWorker
{
	const Plan *plan;
	Sender sender;
	Store store;
	Evaluator *evaluator;
	Defaults *defaults;

	RowBuilder *builder;
	const Source *source; /* the source that the builder was made for */

	/* Tuples that await the server's verdict: as strings, and their rows. */
	Buffer staged;
	VECTOR(uint32_t) staged_rows;
	Buffer aligned;	  /* an aligned copy of the one being stored */
	Buffer completed; /* that one, with its generated columns */

	/* On a sharded table's coordinator. */
	Forwarder forward;
	void *forward_arg;

	/* On a server of its shards; NULL elsewhere. */
	const int *input_column; /* for each of the plan's, the table's or -1 */
	int *nrefusals; /* by row, if it has several copies: how many have refused
					   it */
};

/* Create a worker, which takes over the sender but not its connection. */
extern DirectWorker *directworker_create(const TableLoad *load,
										 const Plan *plan, Sender sender);
extern void directworker_free(DirectWorker *self);

/* Load one batch.  This is WorkerSteps.process; arg is the DirectWorker. */
extern bool directworker_process(void *arg, Worker *worker,
								 const RowBatch *batch, LoadError *err);

/*
 * Store a tuple that another worker has built, in the plan's layout, or stage
 * it. "leaf" is its place among siblings, and is otherwise 0.
 */
extern RowOutcome directworker_take(const BatchContext *context, uint32_t row,
									int leaf, Tuple tuple);

/* After a batch's last row, settle the tuples that are staged. */
extern RowOutcome directworker_flush(const BatchContext *context);

/*
 * Add the row's place in the input to context->err, with the column unless that
 * is -1, and reject the row.  --max-errors may skip it only if rows_fault is
 * set.
 */
extern RowOutcome directworker_reject(const BatchContext *context, uint32_t row,
									  int column, bool rows_fault);

#endif
