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

#include "access/tupdesc.h"
#include "lib/stringinfo.h"
#include "port/atomics.h"
#include "storage/dsm.h"
#include "storage/lwlock.h"
#include "storage/sharedfileset.h"

#include "walgen/segment.h"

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

/* What may follow a SharedLoad in its segment. */
typedef enum Annex
{
	ANNEX_FOREST,	/* see btree/tree.h */
	ANNEX_BRIEFING, /* see begin/briefing.h */
	NUM_ANNEXES
} Annex;

/*
 * A load as its writers see it, in dynamic shared memory.  What comes before
 * the fence does not change once the token is out.
 */
typedef struct SharedLoad
{
	uint8 secret[SECRET_BYTES];
	Oid database;
	Oid role;
	int leader_pid;
	TransactionId xid;
	CommandId cid;
	bool new_storage;
	bool frozen;
	bool contested;			   /* other sessions may write to the targets too */
	Size annexes[NUM_ANNEXES]; /* offsets, or 0 */

	LWLock fence;
	pg_atomic_uint32 closed;
	pg_atomic_uint64 logging_us; /* the writers' time on page images */
	SharedFileSet files;		 /* set up only if there is a forest */

	int ntargets;
	SharedTarget targets[FLEXIBLE_ARRAY_MEMBER];
} SharedLoad;

/*
 * Leader: create a zeroed, open SharedLoad, mapped until dsm_detach.  It gets a
 * copy of each of the annexes that is not empty.
 */
extern dsm_segment *shared_create(int ntargets, const StringInfoData *annexes);

/* Leader: set up the lock and counters of a zeroed target. */
extern void shared_init_target(SharedTarget *target);

/* A tuple descriptor in an annex, without its constraints. */
typedef struct SharedDesc
{
	int natts;
	FormData_pg_attribute atts[FLEXIBLE_ARRAY_MEMBER];
} SharedDesc;

static inline Size
shared_desc_size(int natts)
{
	return MAXALIGN(offsetof(SharedDesc, atts) +
					natts * sizeof(FormData_pg_attribute));
}

/* Leader: append one to an annex that holds only such; returns its offset. */
extern Size shared_append_desc(StringInfo annex, TupleDesc desc);

/* Writer: make a TupleDesc of the first natts attributes. */
extern TupleDesc shared_read_desc(SharedDesc *desc, int natts);

/* Return one of a load's annexes, or NULL if it lacks that. */
static inline void *
shared_get_annex(SharedLoad *shared, Annex annex)
{
	return shared->annexes[annex] == 0
			   ? NULL
			   : (char *) shared + shared->annexes[annex];
}

/* Leader: make the token with which writers find this load. */
extern bytea *shared_make_token(dsm_segment *segment);

/* Leader: refuse further ranges, and wait for those under way. */
extern void shared_close(SharedLoad *shared);

/* Writer: find the token's load.  Pass *attached to shared_detach. */
extern SharedLoad *shared_attach(const bytea *bytes, dsm_segment **attached);

/*
 * Writer: find another of the leader's segments, or return NULL if it is gone.
 * Pass *attached to shared_detach.
 */
extern void *shared_map(dsm_handle handle, dsm_segment **attached);

/* Writer: unmap a segment, if one of those two had to map it. */
extern void shared_detach(dsm_segment *attached);

/* Writer: take the fence for one range, or raise an error if it is closed. */
extern void shared_enter(SharedLoad *shared);

/*
 * Writer: take the fence, and reserve the next blocks of a relation that only
 * the load extends.
 */
extern BlockRun shared_reserve(SharedLoad *shared, SharedTarget *target,
							   int npages);

/* Writer: release the fence, once the range is stored. */
extern void shared_leave(SharedLoad *shared);

#endif
