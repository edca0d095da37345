/*
 * directworker.h
 *	  One thread of a direct load: from batches of rows to ranges of pages.
 */
#ifndef BULKFILL_DIRECTWORKER_H
#define BULKFILL_DIRECTWORKER_H

#include "loader/direct/defaults.h"
#include "loader/direct/store.h"

/* The state of one worker, which it keeps from batch to batch. */
typedef struct DirectWorker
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
} DirectWorker;

/* Create a worker, which takes over the sender but not its connection. */
extern DirectWorker *directworker_create(const TableLoad *load,
										 const Plan *plan, Sender sender);
extern void directworker_free(DirectWorker *self);

/* Load one batch.  This is WorkerSteps.process; arg is the DirectWorker. */
extern bool directworker_process(void *arg, Worker *worker,
								 const RowBatch *batch, LoadError *err);

#endif
