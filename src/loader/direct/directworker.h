/*
 * directworker.h
 *	  One thread of a direct load: from batches of rows to ranges of pages.
 */
#ifndef BULKFILL_DIRECTWORKER_H
#define BULKFILL_DIRECTWORKER_H

#include "loader/direct/evaluate.h"
#include "loader/direct/store.h"

typedef struct Worker
{
	const Plan *plan;
	Sender sender;
	Store store;
	Evaluator *evaluator;

	RowBuilder *builder;
	const Source *source; /* that the builder was made for */

	/* Tuples that await the server's verdict: as strings, and their rows. */
	Buffer staged;
	Buffer staged_rows;
	Buffer aligned;
} Worker;

/* Takes over the sender, but not its connection. */
extern Worker *worker_create(const Load *load, const Plan *plan, Sender sender);
extern void worker_free(Worker *worker);

/* For a CrewTask. */
extern bool worker_process(void *arg, Job *job, const RowBatch *batch,
						   LoadError *err);

#endif
