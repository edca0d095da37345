/*
 * copyworker.h
 *	  One thread of the COPY method: from batches of rows to a COPY stream.
 */
#ifndef BULKFILL_COPYWORKER_H
#define BULKFILL_COPYWORKER_H

#include "loader/copy/triage.h"
#include "loader/copyin/copystream.h"
#include "loader/run/workers.h"

/* A good row of the batch, written out and ready to send. */
typedef struct CopiedRow
{
	uint32_t row; /* in the batch */
	size_t end;	  /* where it ends in CopyWorker.data */
} CopiedRow;

typedef struct CopyWorker
{
	const CopyPlan *plan;
	CopyStream *stream;
	bool shares_stream; /* and so sends only in its batch's turn */
	bool skips_rows;	/* --max-errors */
	Triage triage;		/* for those */

	/* The batch's good rows, as they are sent. */
	bool binary;
	Buffer data;
	VECTOR(CopiedRow) rows;
	Buffer statement;
	uint32_t window; /* how many to try at once, when rows may be skipped */
} CopyWorker;

extern void copyworker_free(CopyWorker *self);

/*
 * Open the statement that the first file is likely to need, which locks the
 * table.  With --max-errors it is ended at once, since each try has its own.
 */
extern bool copyworker_open(CopyWorker *self, const Source *first,
							LoadError *err);

/* Send one batch.  This is WorkerSteps.process; arg is the CopyWorker. */
extern bool copyworker_process(void *arg, Worker *worker, const RowBatch *batch,
							   LoadError *err);

#endif
