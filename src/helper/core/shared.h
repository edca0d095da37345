/*
 * shared.h
 *	  What a load's leader shares with its writers, and the fence between them.
 *
 * Writers hold no lock on the relations; they rely on the leader's.  So no
 * write may start, or still be under way, once the leader's transaction ends.
 * A writer holds the fence in shared mode for each range, and the leader closes
 * it before it commits or aborts.
 */
#ifndef BULKFILL_SHARED_H
#define BULKFILL_SHARED_H

#include "port/atomics.h"
#include "storage/dsm.h"
#include "storage/lwlock.h"

#include "walgen/policy.h"

#define SECRET_BYTES 28

/* One relation that takes ranges: a table, a partition or a TOAST table. */
typedef struct SharedTarget
{
	/* The next three are set before this, once the leader has its lock. */
	pg_atomic_uint32 claimed;
	Oid relid;
	Storage storage;
	int natts;

	/* Unless the load is contested, it numbers the blocks itself. */
	LWLock reserve_lock;
	BlockNumber next_block;

	/* The pages that writers have set out to store, and what they have. */
	pg_atomic_uint64 nbegun;
	pg_atomic_uint64 npages;
	pg_atomic_uint64 ntuples;
} SharedTarget;

/*
 * A load as its writers see it, in dynamic shared memory.  Only the fence and
 * the targets change once the token is out.
 */
typedef struct SharedLoad
{
	uint8 secret[SECRET_BYTES];
	Oid database;
	Oid role;
	TransactionId xid;
	CommandId cid;
	bool new_storage;
	bool frozen;
	bool contested; /* other sessions may write to the targets too */

	LWLock fence;
	pg_atomic_uint32 closed;

	int ntargets;
	SharedTarget targets[FLEXIBLE_ARRAY_MEMBER];
} SharedLoad;

/* Leader: create a zeroed, open SharedLoad, mapped until dsm_detach. */
extern dsm_segment *shared_create(int ntargets);

/* Leader: make the token with which writers find this load. */
extern bytea *shared_make_token(dsm_segment *segment);

/* Leader: refuse further ranges, and wait for those under way. */
extern void shared_close(SharedLoad *shared);

/* Writer: find the token's load.  Pass *attached to shared_detach. */
extern SharedLoad *shared_attach(const bytea *bytes, dsm_segment **attached);

/* Writer: unmap the load, if shared_attach had to map it. */
extern void shared_detach(dsm_segment *attached);

/* Writer: take the fence for one range, or raise an error if it is closed. */
extern void shared_enter(SharedLoad *shared);

/* Writer: release the fence, once the range is stored. */
extern void shared_leave(SharedLoad *shared);

#endif
