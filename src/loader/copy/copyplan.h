/*
 * copyplan.h
 *	  Decide in what form the COPY method sends its rows.
 */
#ifndef BULKFILL_COPYPLAN_H
#define BULKFILL_COPYPLAN_H

#include "base/vector.h"
#include "loader/copyin/copyrows.h"
#include "loader/run/run.h"

typedef struct CopyPlan
{
	CopyForm form;
	EncodeContext context;
	ColumnType *types;
	const Encoder **encoders;

	/* For --max-errors: by column, a statement that evaluates its default, or
	 * NULL. */
	const char **default_trials;
	bool refers_to_itself; /* by a foreign key */

	Allocations owned;
} CopyPlan;

/* Text for the load's table, and nothing that needs the server's word. */
extern void copyplan_init(CopyPlan *plan, const TableLoad *load);
extern void copyplan_free(CopyPlan *plan);

/* Before the transaction: also send binary, where nothing could tell. */
extern bool copyplan_consider_binary(CopyPlan *plan, TableLoad *load,
									 LoadError *err);

/* Before the transaction: find what it takes to judge rows that are refused. */
extern bool copyplan_prepare_to_skip(CopyPlan *plan, const TableLoad *load,
									 LoadError *err);

/*
 * In each transaction, before its COPY: hold the types that binary relies on.
 */
extern bool copyplan_lock_types(const CopyPlan *plan, Connection *connection,
								LoadError *err);

#endif
