/*
 * driver.h
 *	  Take a run's tables through one transaction.
 */
#ifndef BULKFILL_DRIVER_H
#define BULKFILL_DRIVER_H

#include "loader/run/method.h"

/* Where a run's rows end up: in their tables, or nowhere. */
typedef struct Sink
{
	const Method *direct;
	const Method *copy;
	const Method *parallel_copy;

	/* Check that a table may be loaded, before its method is chosen. */
	bool (*admit)(TableLoad *load, LoadError *err);

	/* Once all tables are finished, check that this one may be committed. */
	bool (*check)(TableLoad *load, LoadError *err);

	/*
	 * Once all tables have passed the check, do for this one what a rollback
	 * would not undo.  The commit follows.  NULL if the sink stores nothing;
	 * there is then no commit either.
	 */
	bool (*seal)(TableLoad *load, LoadError *err);

	/*
	 * Do what remains for a table once the run has succeeded.  This cannot
	 * fail, only warn.  May be NULL.
	 */
	void (*follow_up)(TableLoad *load);
} Sink;

/*
 * Choose each table's method; begin; prepare, load and finish each table; check
 * them all; and commit.  After a failure, all is rolled back.  The caller runs
 * the sink's follow_up.
 */
extern bool driver_run(const Sink *sink, Run *run, TableLoad *loads, int nloads,
					   LoadError *err);

#endif
