/*
 * copyplan.h
 *	  Decide in what form the COPY method sends its rows.
 */
#ifndef BULKFILL_COPYPLAN_H
#define BULKFILL_COPYPLAN_H

#include "base/vector.h"
#include "loader/copyin/copyrows.h"
#include "loader/run/run.h"

/* How the workers send a table's rows.  They share it, and only read it. */
typedef struct CopyPlan
{
	CopyForm form;
	EncodeContext context;
	ColumnType *types;
	const Encoder **encoders;

	/*
	 * For --max-errors: by column, a statement that evaluates its default, or
	 * NULL.
	 */
	const char **default_trials;
	bool refers_to_itself; /* by a foreign key */
	bool judges_values;	   /* see triage.h */
	bool *forbids_null;	   /* by column; NULL if only COPY can tell */

	Allocations owned;
} CopyPlan;

/* Start a plan that sends text to the load's table.  This runs no query. */
extern void copyplan_init(CopyPlan *plan, const TableLoad *load);
extern void copyplan_free(CopyPlan *plan);

/*
 * Before the transaction: let the plan send binary too, if the input is large
 * enough and nothing on the table could tell the difference.
 */
extern bool copyplan_consider_binary(CopyPlan *plan, TableLoad *load,
									 LoadError *err);

/*
 * Before the transaction: with --max-errors, look up what it takes to judge the
 * rows that the server refuses, or would refuse.
 */
extern bool copyplan_prepare_to_skip(CopyPlan *plan, const TableLoad *load,
									 LoadError *err);

/*
 * In each transaction, before its COPY: lock the table, and check that its
 * columns still have the types that the encoders were made for.  Does nothing
 * if the plan has no encoders.
 */
extern bool copyplan_lock_types(const CopyPlan *plan, Connection *connection,
								LoadError *err);

/*
 * Once the table is locked, with --max-errors, find out where nulls are
 * forbidden.
 */
extern bool copyplan_find_not_nulls(CopyPlan *plan, Connection *connection,
									LoadError *err);

#endif
