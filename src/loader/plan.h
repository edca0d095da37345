/*
 * plan.h
 *	  All that the workers of a direct load need to know about the table.
 *
 * Read from the extension after bulkfill.begin, under its locks, and never
 * changed afterwards.
 */
#ifndef BULKFILL_PLAN_H
#define BULKFILL_PLAN_H

#include "loader/table.h"
#include "pagebuild/encode.h"
#include "pagebuild/route.h"
#include "pagebuild/toast.h"

/* A table that stores rows: the target itself, or one of its partitions. */
typedef struct Leaf
{
	char *name; /* relname, for messages */

	/* As bulkfill.write_range numbers them; toast_target is -1 for none. */
	int target;
	int toast_target;

	size_t reserve_bytes; /* kept free on each page, for the fillfactor */
	Layout layout;
	ToastTable toast;

	/* For tuple_rearrange; NULL if the root's tuples serve as they are. */
	int *root_column;
} Leaf;

typedef struct Plan
{
	const Table *table;
	const char *token; /* from bulkfill.begin, in bytea's text form */

	/* The root's columns. */
	Layout layout;
	ColumnType *types;
	EncodeContext context;

	int nleaves;
	Leaf *leaves;
	int ntargets;

	/* NULL unless the table is partitioned and the client can route. */
	const PartitionNode *routes;

	/* Rows must pass evaluator_check_rows, which also routes them. */
	bool server_checks;

	/* Some default that the input may need must be drawn in input order. */
	bool ordered_defaults;
} Plan;

/*
 * may_default says, for each column, whether the first source can leave it to
 * its default.  Fails if the table's columns are no longer those of "table".
 */
extern Plan *plan_create(Connection *leader, const Table *table,
						 const char *token, const bool *may_default,
						 LoadError *err);
extern void plan_free(Plan *plan);

#endif
