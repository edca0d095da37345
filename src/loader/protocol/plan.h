/*
 * plan.h
 *	  All that the workers of a direct load need to know about the table.
 *
 * Read from the extension as the load starts, under its locks, and never
 * changed afterwards.
 */
#ifndef BULKFILL_PLAN_H
#define BULKFILL_PLAN_H

#include "base/vector.h"
#include "loader/protocol/sections.h"
#include "loader/target/table.h"
#include "pagebuild/heap/toast.h"
#include "pagebuild/route/route.h"
#include "pagebuild/types/encoder.h"

/*
 * A table that stores rows: the target itself, or one of its partitions.  Its
 * number is also its target's, for bulkfill.write_range.
 */
typedef struct Leaf
{
	const char *name;	  /* relname, for messages */
	int toast_target;	  /* or -1 */
	size_t reserve_bytes; /* kept free on each page, for the fillfactor */
	Layout layout;
	ToastTable toast;

	/* Each attribute's number in the root, or -1 if it is dropped. */
	int *root_column;
	bool rearranged; /* the root's tuples do not serve as they are */
} Leaf;

/* What the server must do for one of the root's columns. */
typedef struct ColumnPlan
{
	DefaultKind default_kind;
	Value constant_default; /* null unless that is DEFAULT_ONCE */
	bool leader_converts;	/* only the leader may convert its values */
	Drawer drawer;			/* of a DEFAULT_EACH_ROW */
	bool is_generated;		/* and stored */

	/* It is encoded as its domain's base type, and screening tests the rest. */
	bool screens_domain;
} ColumnPlan;

/* What a plan depends on, besides the description. */
typedef struct PlanNeeds
{
	bool is_current;	/* the description has the fields of version 1.2 */
	bool leader_checks; /* every row must pass the leader's checks */
	bool forwards;		/* these two are as in SECTION_SHARDS */
	bool has_siblings;
} PlanNeeds;

typedef struct Plan
{
	const Table *table;
	PlanNeeds needs;

	/* The root's columns. */
	Layout layout;
	ColumnType *types;
	ColumnPlan *columns;
	const Encoder **encoders[NUM_VALUE_FORMS];
	EncodeContext context;

	int nleaves;
	Leaf *leaves;
	int ntargets; /* the leaves, and then their TOAST tables */

	/* The foreign partitions, which are numbered as further leaves. */
	int nforeign;
	Oid *foreign;

	/*
	 * NULL unless there are partitions or siblings, and the client can route.
	 */
	const PartitionNode *routes;

	/* Rows must pass evaluator_check_rows, which also routes them. */
	bool server_checks;
	bool screens;	  /* and the writers take most of that off the leader */
	bool generates;	  /* some column is_generated */
	bool has_domains; /* some column screens_domain */
	bool has_forest;  /* the writers build indexes */

	/* Some default must be drawn for each row, in input order. */
	bool ordered_defaults;

	PGresult *defaults; /* holds the bytes of the constant defaults */
	Allocations owned;
} Plan;

/*
 * Make a plan from the extension's description, and evaluate the constant
 * defaults.  The plan points into the description, which must outlive it.
 * Returns NULL on failure, as when the columns are no longer those of "table".
 */
extern Plan *plan_create(Connection *leader, const Table *table,
						 Sections *description, PlanNeeds needs,
						 LoadError *err);
extern void plan_free(Plan *plan);

/* Return how the router compares a key, whose type must be one that it can. */
extern KeyType plan_find_key_type(Oid type);

#endif
