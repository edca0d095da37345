/*
 * driver.h
 *	  Take a run's tables through one transaction.
 */
#ifndef BULKFILL_DRIVER_H
#define BULKFILL_DRIVER_H

#include "loader/run/method.h"

/* The ways to load a table, as --method names them. */
typedef struct Methods
{
	const Method *direct;
	const Method
		*sharded; /* the direct method, for a sharded table by itself */
	const Method *copy;
	const Method *parallel_copy;
} Methods;

/* Where a run's rows end up: in their tables, or nowhere. */
typedef struct Sink
{
	const Methods *methods;
	const Methods *staging_methods; /* these store, even in a dry run */

	/*
	 * Check that one of the tables may be loaded, before its method is chosen.
	 */
	bool (*admit)(TableLoad *load, LoadError *err);

	/* Once its method has finished, check that the table may be committed. */
	bool (*check)(TableLoad *load, LoadError *err);

	/* Once a group of tables is staged, bring their rows into them. */
	bool (*merge)(TableLoad *loads, int nloads, LoadError *err);

	/*
	 * Once all tables are complete, do for this one what a rollback would not
	 * undo.  The commit follows.  NULL if the sink stores nothing; there is
	 * then no commit either.
	 */
	bool (*seal)(TableLoad *load, LoadError *err);

	/*
	 * Do what remains for a table once the run has succeeded.  This cannot
	 * fail, only warn.  May be NULL.
	 */
	void (*follow_up)(TableLoad *load);
} Sink;

/*
 * Begin; prepare, load, finish and check each table, by the method that serves
 * it; merge those that are staged; and commit.  After a failure, all is rolled
 * back.  The caller runs the sink's follow_up.
 */
extern bool driver_run(const Sink *sink, Run *run, TableLoad *loads, int nloads,
					   LoadError *err);

#endif
