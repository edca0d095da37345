/*
 * load.h
 *	  Keep the leader's load, from its start to the transaction's end.
 */
#ifndef BULKFILL_HELPER_LOAD_H
#define BULKFILL_HELPER_LOAD_H

#include "nodes/bitmapset.h"
#include "pgstat.h"

#include "base/protocol.h"
#include "helper/core/activity.h"
#include "helper/core/blockset.h"
#include "helper/core/shared.h"

/*
 * One relation that a load writes to: a leaf or a TOAST table.
 *
 * Relations are named by OID, because none may stay open between statements.
 * Once the leader has claimed one, it holds its lock, and opens it with NoLock.
 */
typedef struct LoadTarget
{
	Oid relid;
	int leaf; /* its own target number, or that of its TOAST table's owner */
	int toast_target;		/* its TOAST table's target number, or -1 */
	bool may_have_changed;	/* between the load's start and the claim */
	const char *generation; /* from generated_describe, if claimed later */

	/* Known once it is claimed. */
	bool claimed;
	Storage storage;
	BlockNumber first_block;		/* the relation's length until then */
	PgStat_TableXactStatus *counts; /* NULL without track_counts */

	/* The rows that the leader has inserted. */
	uint64 ninserted;

	/* What the writers have done, which is known once the load is closed. */
	uint64 nbegun;
	uint64 npages;
	uint64 ntuples;

	List *built_indexes; /* the OIDs of those that the writers have built */

	/* Where the rows are.  bulkfill.finish adds the writers' blocks. */
	BlockSet blocks;
} LoadTarget;

/* A load as its leader sees it.  It lives in TopTransactionContext. */
typedef struct Load
{
	Oid relid;
	Bitmapset *defaulted; /* attnums whose defaults the input may need */
	Node **defaults; /* those, planned, by attnum - 1; NULL for any other */
	bool dry_run;
	bool skip_logical_decoding;
	bool has_unlogged; /* among its leaves */
	bool new_storage;
	bool frozen;
	bool contested;		 /* other sessions may write to the table meanwhile */
	bool claims_later;	 /* partitions are locked at their first rows */
	List *borrowed;		 /* if so, what was locked only to begin */
	List *middle_levels; /* and the partitions that have partitions */
	int insert_pages;	 /* pages' worth of rows to insert, or INSERT_ALL */
	const char *why;	 /* the reason for these choices, for the user */
	bool wal_off;
	WalMode wal_mode;	/* the costliest of any leaf */
	bytea *token;		/* NULL in a dry run */
	CommandId cid;		/* that of all the load's rows */
	CommandId next_cid; /* the transaction's, unless it has done other work */

	/* What the writers do besides storing pages; see begin/briefing.h. */
	Drawer *drawers;			 /* by attnum - 1 */
	Bitmapset *screened_domains; /* attnums whose domains screening tests */
	dsm_segment *division;		 /* NULL unless is_divided, and until closed */
	int nworkers; /* the client's; 0 if it knows nothing of such work */
	bool screens; /* bulkfill.screen_rows may be called */
	bool has_forest;
	bool is_divided;

	/* For a sharded table; see SECTION_SHARDS. */
	bool forwards;
	bool is_distributed; /* by Citus, so that it has no leaves here */
	List *foreign;		 /* the OIDs of its foreign partitions, sorted */
	List *siblings;		 /* NIL, or the OIDs of the table and its siblings */

	const char *label; /* for activity_show_phase */
	Progress progress;

	/* The leaves come first, sorted by OID, and then their TOAST tables. */
	int nleaves;
	int ntargets;
	LoadTarget *targets;

	dsm_segment *segment; /* NULL once closed, and in a dry run */
	bool closed;
	bool finished;

	const struct Load *previous; /* in the same transaction, or NULL */
} Load;

/*
 * Raise an error unless a load may begin now.  It may not in a subtransaction,
 * nor before the transaction's previous load is finished (for a dry run,
 * closed).
 */
extern void load_check_can_begin(void);

/*
 * Make a load this transaction's, and see that it is closed however that ends.
 * This comes before any storage is replaced, since that too may fail.
 */
extern void load_watch(Load *load);

/*
 * Give a filled-in load its token.  Its leaves are claimed, unless that is to
 * be done later.  The annexes are for shared_create.
 */
extern void load_open(Load *load, const StringInfoData *annexes);

/* Return an open load as its writers see it.  A dry run is an error. */
extern SharedLoad *load_get_shared(const Load *load);

/* Let the load write to a leaf and its TOAST table, which are locked by now. */
extern void load_claim(Load *load, int leaf);

/*
 * Raise an error if this transaction has changed anything that is no part of
 * the load, since that began.
 */
extern void load_check_undisturbed(const Load *load);

/* Count the changes since load_check_undisturbed as a part of the load. */
extern void load_accept_own_changes(Load *load);

/* Return this session's open load, or raise an error if it has none. */
extern Load *load_get(void);

/* Close the fence, and take the writers' counts.  Never fails. */
extern void load_close(Load *load);

/*
 * Return the target number of a leaf; those of foreign partitions follow the
 * last.  It is an error if it has become a partition since the load began.
 */
extern int load_find_leaf(const Load *load, Oid relid);

/*
 * List the tables that the client has named: the load's own, and any siblings.
 */
static inline List *
load_list_named(const Load *load)
{
	return load->siblings != NIL ? load->siblings : list_make1_oid(load->relid);
}

/* Is one of those a partition, whose own bounds its rows must be tested by? */
extern bool load_names_partition(const Load *load);

#endif
