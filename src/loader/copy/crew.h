/*
 * crew.h
 *	  The workers and streams of a load by COPY, on one connection or several.
 */
#ifndef BULKFILL_CREW_H
#define BULKFILL_CREW_H

#include "loader/copy/copyworker.h"
#include "loader/copy/setaside.h"

/* The state of both methods. */
typedef struct Copy
{
	TableLoad *load;
	CopyPlan plan;
	Buffer trial_name;
	SetAside aside;
	bool parallel;		  /* each worker has a stream of its own, in a branch */
	int room;			  /* for prepared branches */
	const char *obstacle; /* why none can be prepared; or NULL */
	int nworkers;
	CopyWorker *workers; /* one that could not start has no stream */
} Copy;

/* Set up the workers, as yet without streams. */
extern void crew_create(Copy *copy, int nworkers, bool parallel);

/* Give up any open statements, and free the workers. */
extern void crew_free(Copy *copy);

/* Start a COPY for the worker, in the connection's open transaction. */
extern bool crew_open_stream(Copy *copy, CopyWorker *worker,
							 Connection *connection, LoadError *err);

/* Give up any open statement, and free the worker's stream if it has one. */
extern void crew_close_stream(CopyWorker *worker);

/* Run the workers.  On failure, err is the first error in the input. */
extern bool crew_run(Copy *copy, const WorkerSteps *steps, LoadError *err);

/* End any statement that is still open, and take the server's count of rows. */
extern bool crew_end_streams(const Copy *copy, LoadError *err);

#endif
