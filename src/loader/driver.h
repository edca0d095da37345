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

	/* For each table, before anything else. */
	bool (*admit)(TableLoad *load, LoadError *err);

	/* For each table, once all are finished: may its rows be committed? */
	bool (*check)(TableLoad *load, LoadError *err);

	/*
	 * For each table, once all have passed: what a rollback would not undo.
	 * The commit follows.  NULL if the sink stores nothing, and so has none.
	 */
	bool (*seal)(TableLoad *load, LoadError *err);

	/* For each table, once the run has succeeded.  Can only warn.  May be NULL.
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
