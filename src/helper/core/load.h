/*
 * load.h
 *	  Keep the leader's load, from its start to the transaction's end.
 */
#ifndef BULKFILL_HELPER_LOAD_H
#define BULKFILL_HELPER_LOAD_H

#include "nodes/bitmapset.h"
#include "pgstat.h"

#include "helper/core/shared.h"

/*
 * One relation that a load writes to: a leaf or a TOAST table.
 *
 * Relations are named by OID, because none may stay open between statements.
 * The leader holds their locks, so it opens them with NoLock.
 */
typedef struct LoadTarget
{
	Oid relid;
	int toast_target; /* its TOAST table's target number, or -1 */
	Storage storage;
	BlockNumber first_block;		/* the relation's length before the load */
	PgStat_TableXactStatus *counts; /* NULL without track_counts */

	/* Known once the load is closed. */
	BlockNumber nreserved;
	uint64 npages;
	uint64 ntuples;
} LoadTarget;

/* A load as its leader sees it.  It lives in TopTransactionContext. */
typedef struct Load
{
	Oid relid;
	Bitmapset *defaulted; /* attnums whose defaults the input may need */
	Node **defaults; /* those, planned, by attnum - 1; NULL for any other */
	bool dry_run;
	bool new_storage;
	bool frozen;
	bool wal_off;
	WalMode wal_mode; /* the costliest of any leaf */
	bytea *token;	  /* NULL in a dry run */
	CommandId cid;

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

/* Make a filled-in load this transaction's, and give it its token. */
extern void load_open(Load *load);

/* Return this session's open load, or raise an error if it has none. */
extern Load *load_get(void);

/* Close the fence, and take the writers' counts.  Never fails. */
extern void load_close(Load *load);

/* Return the target number of a leaf, which must be one of the load's. */
extern int load_find_leaf(const Load *load, Oid relid);

#endif
