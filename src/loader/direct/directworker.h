/*
 * directworker.h
 *	  One thread of a direct load: from batches of rows to ranges of pages.
 */
#ifndef BULKFILL_DIRECTWORKER_H
#define BULKFILL_DIRECTWORKER_H

#include "loader/direct/evaluate.h"
#include "loader/direct/store.h"

typedef struct DirectWorker
{
	const Plan *plan;
	Sender sender;
	Store store;
	Evaluator *evaluator;

	RowBuilder *builder;
	const Source *source; /* that the builder was made for */

	/* Tuples that await the server's verdict: as strings, and their rows. */
	Buffer staged;
	VECTOR(uint32_t) staged_rows;
	Buffer aligned;
} DirectWorker;

/* Takes over the sender, but not its connection. */
extern DirectWorker *directworker_create(const TableLoad *load,
										 const Plan *plan, Sender sender);
extern void directworker_free(DirectWorker *self);

/* For a WorkerSteps. */
extern bool directworker_process(void *arg, Worker *worker,
								 const RowBatch *batch, LoadError *err);

#endif
