/*
 * copyworker.h
 *	  One thread of the COPY method: from batches of rows to a COPY stream.
 */
#ifndef BULKFILL_COPYWORKER_H
#define BULKFILL_COPYWORKER_H

#include "loader/copy/copyplan.h"
#include "loader/copyin/copystream.h"
#include "loader/run/workers.h"

typedef struct Copier
{
	const CopyPlan *plan;
	CopyStream *stream;
	bool shares_stream; /* and so sends only in its batch's turn */
	bool skips_rows;	/* --max-errors */

	/* The batch's good rows, as they are sent. */
	bool binary;
	Buffer data;
	Buffer rows; /* of CopiedRow */
	Buffer statement;
	uint32_t window; /* how many to try at once, when rows may be skipped */
} Copier;

extern void copier_free(Copier *copier);

/*
 * Open the statement that the first file is likely to need, and take its
 * lock.
 */
extern bool copier_open(Copier *copier, const Source *first, LoadError *err);

/* For a CrewTask. */
extern bool copier_process(void *arg, Job *job, const RowBatch *batch,
						   LoadError *err);

#endif
