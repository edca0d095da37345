/*
 * briefing.h
 *	  Tell the writers how to route and check rows, and to evaluate defaults.
 *
 * A briefing is the root's tuple descriptor, and then a tree of nodes as text.
 * The enums here give the places in that tree's lists.  All its expressions are
 * planned, and refer to the root's columns.
 */
#ifndef BULKFILL_BRIEFING_H
#define BULKFILL_BRIEFING_H

#include "helper/core/load.h"

/* The list at the top. */
enum
{
	BRIEFING_DEFAULTS,	 /* by attnum - 1: one that writers draw, or NULL */
	BRIEFING_SCREENS,	 /* a Boolean; if false, the rest is missing */
	BRIEFING_CHECKS,	 /* that every row must pass first */
	BRIEFING_GENERATED,	 /* the attnums of the stored generated columns */
	BRIEFING_RULE_SETS,	 /* each is a list as below */
	BRIEFING_LEAF_RULES, /* by leaf: the number of its rule set */
	BRIEFING_LEAF_OIDS,
	BRIEFING_ROUTES, /* a list as below, or NIL if the writers do not route */
	BRIEFING_HAS_SIBLINGS /* a Boolean; if true, each tuple comes with its leaf
						   */
};

/* What holds for the rows of a leaf. */
enum
{
	RULES_GENERATED, /* an expression for each of BRIEFING_GENERATED */
	RULES_CHECKS
};

/* How a partitioned table routes rows: its PartitionKey and its bounds. */
enum
{
	ROUTES_NUMBERS, /* the strategy, and the null and default indexes */
	ROUTES_KEYS,	/* expressions */
	ROUTES_FUNCTIONS,
	ROUTES_COLLATIONS,
	ROUTES_BOUNDS, /* for each, by key: a Const, or an Integer for infinity */
	ROUTES_INDEXES,
	ROUTES_CHILDREN /* each an Integer with its leaf's number, or such a list */
};

/*
 * Settle what the writers do for a load whose partitions are locked, and note
 * that in it.  "given" holds the attnums that the input may have fields for.
 * Returns the annex.
 */
extern StringInfoData briefing_write(Load *load, const Bitmapset *given);

/* Copy the tuple descriptor from an annex, and return its tree of nodes. */
extern List *briefing_read(void *annex, TupleDesc *desc);

#endif
