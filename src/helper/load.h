/*
 * load.h
 *	  The leader's view of its load, and other sessions' access to it.
 */
#ifndef BULKFILL_HELPER_LOAD_H
#define BULKFILL_HELPER_LOAD_H

#include "nodes/bitmapset.h"
#include "storage/dsm.h"
#include "utils/relcache.h"

/*
 * Relations are named by OID, because none may stay open between statements.
 * The leader holds their locks, so it opens them with NoLock.
 */
typedef struct LoadLeaf
{
	Oid relid;
	Oid toast_relid;  /* or InvalidOid */
	int target;		  /* as bulkfill.write_range numbers them */
	int toast_target; /* or -1 */
} LoadLeaf;

/* Lives in TopTransactionContext, from bulkfill.begin until finish or abort. */
typedef struct Load
{
	Oid relid;
	bool dry_run;
	int nleaves;
	LoadLeaf *leaves;
	int ntargets;
} Load;

/* This session's open load; an error if it has none. */
extern Load *load_get(void);

/*
 * Leader: publish the handle of a segment that other sessions may attach to.
 * The load keeps the segment mapped, and detaches it when it ends.
 */
extern void load_publish_program(Load *load, dsm_segment *segment);

/*
 * Any session, the leader's too: the handle published for the token's load.
 * An error unless that load is open, in this database, and begun by this role.
 */
extern dsm_handle load_find_program(const bytea *token);

#endif
