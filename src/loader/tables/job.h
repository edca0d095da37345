/*
 * job.h
 *	  Set up a run's tables and their inputs, and take them down again.
 */
#ifndef BULKFILL_JOB_H
#define BULKFILL_JOB_H

#include "loader/run/run.h"
#include "loader/tables/manifest.h"

/* All of a run's tables.  It starts zeroed. */
typedef struct Job
{
	Manifest manifest;
	TableLoad *loads; /* in the order in which they are loaded */
	int nloads;
} Job;

/*
 * Find the tables and their files, put them in order, and open the reject
 * files. "table" is NULL with --tables.  This comes before the transaction, but
 * for --create: that begins it, to make the tables; or in a dry run only
 * designs them, and leaves the job without loads.
 */
extern bool job_prepare(Job *job, Run *run, const char *table, FileList files,
						LoadError *err);

/* Open a table's input, unless that is done.  Only some are opened early. */
extern bool job_open_input(TableLoad *load, LoadError *err);

/* Once a table is loaded and checked, let go of all that only that needed. */
extern void job_close_input(TableLoad *load);

/* Free all that the job has, however far it has come. */
extern void job_free(Job *job, Run *run);

#endif
