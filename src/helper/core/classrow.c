/*
 * classrow.c
 *	  Change the pg_class row of new storage, and make GRANT wait for that.
 *
 * GRANT takes no lock on the table.  If it meets a row that an open transaction
 * has changed, it waits, and then fails with "tuple concurrently updated".  But
 * before it reads the row it does take a tuple lock, so holding that one makes
 * it wait and succeed.
 *
 * The server expects no tuple lock to last until a commit.  These are therefore
 * session locks, which a callback releases once the commit has been announced.
 */
#include "postgres.h"

#include "helper/core/classrow.h"

#include "access/heapam.h"
#include "catalog/indexing.h"
#include "storage/bufmgr.h"
#include "utils/memutils.h"
#include "utils/resowner.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "walgen/compat.h"

/* The LOCKTAGs that are held, in TopTransactionContext. */
static List *held = NIL;

void
classrow_release_all(void)
{
	ListCell *cell;

	foreach (cell, held)
		LockRelease(lfirst(cell), InplaceUpdateTupleLock, true);
	held = NIL;
}

/*
 * Let go after the transaction's other locks; a ResourceReleaseCallback.  An
 * abort has released session locks by then.
 */
static void
release_with_transaction(ResourceReleasePhase phase, bool committed,
						 bool is_top_level, void *arg)
{
	if (phase != RESOURCE_RELEASE_AFTER_LOCKS ||
		CurrentResourceOwner != TopTransactionResourceOwner)
		return;
	if (committed)
		classrow_release_all();
	held = NIL;
}

/*
 * Lock a row of pg_class as SearchSysCacheLocked1() does, but without waiting.
 */
static bool
try_to_lock(ItemPointer tid)
{
	static bool registered = false;
	MemoryContext old = MemoryContextSwitchTo(TopTransactionContext);
	LOCKTAG *tag = palloc(sizeof(LOCKTAG));
	bool locked;

	if (!registered)
		RegisterResourceReleaseCallback(release_with_transaction, NULL);
	registered = true;
	SET_LOCKTAG_TUPLE(*tag, MyDatabaseId, RelationRelationId,
					  ItemPointerGetBlockNumber(tid),
					  ItemPointerGetOffsetNumber(tid));
	locked = LockAcquire(tag, InplaceUpdateTupleLock, true, true) !=
			 LOCKACQUIRE_NOT_AVAIL;
	if (locked)
		held = lappend(held, tag);
	MemoryContextSwitchTo(old);
	return locked;
}

/* Is this the row's newest version, which no open transaction has replaced? */
static bool
is_settled(ItemPointerData tid)
{
	Relation catalog = table_open(RelationRelationId, AccessShareLock);
	HeapTupleData row = {.t_self = tid};
	SnapshotData dirty;
	Buffer buffer;
	bool found;

	InitDirtySnapshot(dirty);
	found = heap_fetch(catalog, &dirty, &row, &buffer, false);
	if (found)
		ReleaseBuffer(buffer);
	table_close(catalog, AccessShareLock);
	return found && !TransactionIdIsValid(dirty.xmax);
}

bool
classrow_try_to_hold(Oid relid)
{
	HeapTuple row = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));

	if (!HeapTupleIsValid(row))
		elog(ERROR, "cache lookup failed for relation %u", relid);
	return try_to_lock(&row->t_self) && is_settled(row->t_self);
}

void
classrow_record_size(Relation rel, double ntuples, bool frozen)
{
	Relation catalog = table_open(RelationRelationId, RowExclusiveLock);
	HeapTuple tuple =
		SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(RelationGetRelid(rel)));
	BlockNumber nblocks = RelationGetNumberOfBlocks(rel);
	Form_pg_class form;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for relation %u",
			 RelationGetRelid(rel));
	form = (Form_pg_class) GETSTRUCT(tuple);

	/* The server's build of an index counts its table's rows too. */
	if ((BlockNumber) form->relpages != nblocks)
	{
		form->relpages = (int32) nblocks;
		form->reltuples = (float4) ntuples;
		if (frozen)
			compat_set_frozen_pages(form, nblocks);
		CatalogTupleUpdate(catalog, &tuple->t_self, tuple);
	}
	table_close(catalog, RowExclusiveLock);
}
