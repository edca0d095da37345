/*
 * finish.c
 *	  bulkfill.finish: make a load's pages a proper part of their tables.
 *
 * Any error here aborts the transaction, and with it the load.
 */
#include "postgres.h"

#include "helper/finish/finish.h"

#include "access/table.h"
#include "access/visibilitymap.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "storage/bufmgr.h"
#include "storage/predicate.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "base/protocol.h"
#include "helper/finish/fkeys.h"
#include "helper/finish/indexes.h"
#include "walgen/fault.h"
#include "walgen/vismap.h"

/* One step of finishing a load, for one target, which is open as rel. */
typedef void (*FinishStep)(const Load *load, const LoadTarget *target,
						   Relation rel);

/* Take a step for each target with new pages; TOAST tables go first. */
static void
take_step(const Load *load, FinishStep step)
{
	MemoryContext context = AllocSetContextCreate(
		CurrentMemoryContext, "pg_bulkfill step", ALLOCSET_DEFAULT_SIZES);
	MemoryContext old = MemoryContextSwitchTo(context);

	for (int i = load->ntargets - 1; i >= 0; i--)
	{
		const LoadTarget *target = &load->targets[i];
		Relation rel;

		if (target->npages == 0)
			continue;
		rel = table_open(target->relid, NoLock);
		step(load, target, rel);
		table_close(rel, NoLock);
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(old);
	MemoryContextDelete(context);
}

/* Tell the client that a phase begins; see PHASE_SQLSTATE in protocol.h. */
static void
announce(const char *phase)
{
	ereport(INFO,
			errcode(MAKE_SQLSTATE(PHASE_SQLSTATE[0], PHASE_SQLSTATE[1],
								  PHASE_SQLSTATE[2], PHASE_SQLSTATE[3],
								  PHASE_SQLSTATE[4])),
			errmsg_internal("%s", phase));
	fault_point(phase);
}

/*
 * Raise an error unless the writers stored as many pages and rows as the
 * client sent, and filled every block that they reserved.
 */
static void
check_counts(const Load *load, int64 npages, int64 nrows)
{
	int64 reserved = 0;
	int64 pages = 0;
	int64 rows = 0;

	for (int i = 0; i < load->ntargets; i++)
	{
		reserved += load->targets[i].nreserved;
		pages += (int64) load->targets[i].npages;
		rows += i < load->nleaves ? (int64) load->targets[i].ntuples : 0;
	}
	if (pages != npages || reserved != npages || rows != nrows)
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("the server did not store what the client sent"),
				errdetail(
					"The client counts %lld pages and %lld rows; the server "
					"reserved %lld pages, and stored %lld with %lld rows.",
					(long long) npages, (long long) nrows, (long long) reserved,
					(long long) pages, (long long) rows));
}

/*
 * Raise an error if this transaction has changed anything since the load
 * began, which its command counter shows.  Our locks keep out every
 * transaction but this one.
 */
static void
check_undisturbed(const Load *load)
{
	CommandCounterIncrement();
	if (GetCurrentCommandId(false) != load->cid + 1)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot finish a load whose transaction has made other "
					   "changes meanwhile"));
}

/*
 * Check a target's length, give a frozen load its visibility map, and sync the
 * files that --wal=off left out of the WAL.  The map comes before the foreign
 * keys: checking one may lock a new row, and the server then clears that
 * page's all-frozen bit.
 */
static void
complete_storage(const Load *load, const LoadTarget *target, Relation rel)
{
	if (RelationGetNumberOfBlocks(rel) !=
		target->first_block + target->nreserved)
		ereport(
			ERROR, errcode(ERRCODE_DATA_CORRUPTED),
			errmsg("relation \"%s\" does not have the length that was written",
				   RelationGetRelationName(rel)));
	if (load->frozen)
		vismap_create(rel, &target->storage, target->nreserved);

	if (load->wal_off && target->storage.wal == WAL_SYNCED)
	{
		smgrimmedsync(RelationGetSmgr(rel), MAIN_FORKNUM);
		if (load->frozen)
			smgrimmedsync(RelationGetSmgr(rel), VISIBILITYMAP_FORKNUM);
	}
}

/*
 * Estimate the rows in the nblocks that a table had before the load, from the
 * density in pg_class.  Returns -1 if that is unknown.
 */
static double
estimate_old_rows(const FormData_pg_class *form, BlockNumber nblocks)
{
	if (nblocks == 0)
		return 0;
	if (form->reltuples < 0 || form->relpages == 0)
		return -1;
	return (double) form->reltuples / form->relpages * nblocks;
}

/*
 * Record a target's new size in pg_class, for the planner.  The entry is left
 * alone if the number of old rows is unknown.
 */
static void
update_pg_class(const Load *load, const LoadTarget *target, Relation rel)
{
	Relation catalog = table_open(RelationRelationId, RowExclusiveLock);
	HeapTuple tuple =
		SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(target->relid));
	BlockNumber nblocks = target->first_block + target->nreserved;
	Form_pg_class form;
	double old_rows;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for relation %u", target->relid);
	form = (Form_pg_class) GETSTRUCT(tuple);
	old_rows = estimate_old_rows(form, target->first_block);

	/* An index build has counted the rows already, and exactly. */
	if (old_rows >= 0 && (BlockNumber) form->relpages != nblocks)
	{
		form->relpages = (int32) nblocks;
		form->reltuples = (float4) (old_rows + (double) target->ntuples);
		if (load->frozen)
			compat_set_frozen_pages(form, nblocks);
		CatalogTupleUpdate(catalog, &tuple->t_self, tuple);
	}
	table_close(catalog, RowExclusiveLock);
}

/*
 * Note a conflict with any serializable transaction that has read the table,
 * as heap_multi_insert() does.  This comes after the indexes, so that whoever
 * reads later meets the rows themselves.
 */
static void
check_serializable(const Load *load, const LoadTarget *target, Relation rel)
{
	CheckTableForSerializableConflictIn(rel);
}

void
finish_load(Load *load, int64 npages, int64 nrows)
{
	if (IsSubTransaction() || load->dry_run)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot finish a load in a subtransaction or a dry run"));

	load_close(load);
	fault_point("closed");
	check_undisturbed(load);
	check_counts(load, npages, nrows);
	take_step(load, complete_storage);

	announce("indexes");
	take_step(load, indexes_update);
	announce("constraints");
	take_step(load, fkeys_check);
	take_step(load, check_serializable);
	take_step(load, update_pg_class);
	CommandCounterIncrement();

	if (load->wal_off)
		policy_check_wal_unused();
	load->finished = true;
	fault_point("finished");
}
