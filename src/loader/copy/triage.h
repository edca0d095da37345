/*
 * triage.h
 *	  Find the rows that COPY is sure to refuse, so that it need not fail.
 *
 * Those are rows with a forbidden null, or with a value that its type refuses.
 * Only a value that our encoder declines is suspect, and the server still
 * judges it, but a batch at a time and without an error in its log.
 */
#ifndef BULKFILL_TRIAGE_H
#define BULKFILL_TRIAGE_H

#include "loader/copy/copyplan.h"
#include "loader/run/workers.h"

/* One worker's findings in its batch.  A zeroed Triage is ready. */
typedef struct Triage
{
	bool is_resting; /* the last suspects were all good, and COPY has refused
						none since */
	VECTOR(bool) is_bad; /* by row */
	VECTOR(uint32_t) suspects;
	Buffer values;
	Buffer encoded;
} Triage;

/* A batch, and how to reach the server about it. */
typedef struct TriageBatch
{
	const CopyPlan *plan;
	Worker *worker;
	const RowBatch *batch;
	Connection *connection; /* idle, if need be once it is the batch's turn */
	bool needs_turn;
} TriageBatch;

/*
 * Reject the sure ones among the first *nrows rows, and note them in is_bad. If
 * one ends the load, *nrows is cut down to those before it.
 */
extern bool triage_run(Triage *self, const TriageBatch *work, uint32_t *nrows,
					   LoadError *err);

extern void triage_free(Triage *self);

#endif
