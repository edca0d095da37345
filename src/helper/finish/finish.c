/*
 * finish.c
 *	  bulkfill.finish: make a load's rows a proper part of their tables.
 *
 * Any error here aborts the transaction, and with it the load.
 */
#include "postgres.h"

#include "helper/finish/finish.h"

#include "access/table.h"
#include "access/visibilitymap.h"
#include "access/xact.h"
#include "storage/bufmgr.h"
#include "storage/predicate.h"
#include "utils/snapmgr.h"

#include "base/protocol.h"
#include "helper/core/attempt.h"
#include "helper/core/classrow.h"
#include "helper/core/message.h"
#include "helper/finish/adopt.h"
#include "helper/finish/culprit.h"
#include "helper/finish/fkeys.h"
#include "helper/finish/indexes.h"
#include "helper/finish/recheck.h"
#include "walgen/fault.h"
#include "walgen/vismap.h"

/* One step of finishing a load, for one target, which is open as rel. */
typedef void (*FinishStep)(const Load *load, const LoadTarget *target,
						   Relation rel);

/* Take a step for each target with new rows; TOAST tables go first. */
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

		if (target->blocks.count == 0)
			continue;
		rel = table_open(target->relid, NoLock);
		step(load, target, rel);
		table_close(rel, NoLock);
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(old);
	MemoryContextDelete(context);
}

/*
 * Tell the client that a phase begins (see PHASE_SQLSTATE in protocol.h), and
 * show it to other sessions in these words.
 */
static void
announce(const Load *load, const char *phase, const char *words)
{
	activity_show_phase(load->label, words);
	message_inform(PHASE_SQLSTATE, phase);
	fault_point(phase);
}

/*
 * Raise an error unless as many pages and rows were stored as the client sent,
 * and the writers filled every block that they had reserved and could have.
 */
static void
check_counts(const Load *load, int64 npages, int64 nrows)
{
	int64 reserved = 0;
	int64 pages = 0;
	int64 rows = 0;

	for (int i = 0; i < load->ntargets; i++)
	{
		reserved += (int64) load->targets[i].nbegun;
		pages += (int64) load->targets[i].npages;
		rows += i < load->nleaves ? (int64) (load->targets[i].ntuples +
											 load->targets[i].ninserted)
								  : 0;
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
 * Add the writers' blocks to those that hold a target's rows.  They lie
 * somewhere in what the table has gained, and unless it is contested they are
 * all of that.
 */
static void
locate_pages(const Load *load, LoadTarget *target)
{
	if (target->npages > 0)
	{
		Relation rel = table_open(target->relid, NoLock);
		BlockNumber end = RelationGetNumberOfBlocks(rel);
		uint64 least = target->first_block + target->npages;

		if (load->contested ? end < least : end != least)
			ereport(
				ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg(
					"relation \"%s\" does not have the length that was written",
					RelationGetRelationName(rel)));
		blockset_add(&target->blocks, (BlockSpan){target->first_block, end});
		table_close(rel, NoLock);
	}
	blockset_sort(&target->blocks);
}

/*
 * Give a frozen load its visibility map, and sync the
 * files that --wal=off left out of the WAL.  The map comes before the foreign
 * keys: checking one may lock a new row, and the server then clears that
 * page's all-frozen bit.
 */
static void
complete_storage(const Load *load, const LoadTarget *target, Relation rel)
{
	if (load->frozen)
		vismap_create(rel, &target->storage, (BlockNumber) target->npages);

	if (load->wal_off && target->storage.wal == WAL_SYNCED)
	{
		smgrimmedsync(RelationGetSmgr(rel), MAIN_FORKNUM);
		if (load->frozen)
			smgrimmedsync(RelationGetSmgr(rel), VISIBILITYMAP_FORKNUM);
	}
}

/*
 * Record the size of new storage in pg_class.  An append leaves the row alone,
 * as COPY does: GRANT may be changing it.
 */
static void
update_pg_class(const Load *load, const LoadTarget *target, Relation rel)
{
	classrow_record_size(rel, (double) (target->ntuples + target->ninserted),
						 load->frozen);
}

/*
 * Note a conflict with any serializable transaction that has read the table,
 * as heap_multi_insert() does.  This comes after the indexes, so that whoever
 * reads later meets the rows themselves.
 */
static void
check_serializable(const Load *load, const LoadTarget *target, Relation rel)
{
	CheckForSerializableConflictIn(rel, NULL, InvalidBlockNumber);
}

/* The argument of enforce. */
typedef struct Enforcing
{
	Load *load;
	List *outcomes; /* of the trees that the writers were to build */
} Enforcing;

/* Bring the indexes up to date, and check all keys; this is an Attempt. */
static void
enforce(void *arg)
{
	const Enforcing *enforcing = arg;
	Load *load = enforcing->load;

	announce(load, "indexes", PHASE_INDEXES_WORDS);
	adopt_trees(load, enforcing->outcomes);
	indexes_update(load);
	announce(load, "constraints", PHASE_CONSTRAINTS_WORDS);
	take_step(load, recheck_if_changed);
	take_step(load, fkeys_check);
}

/*
 * Run enforce.  If that fails, its subtransaction leaves us able to read the
 * row that is to blame, and to describe it before the error goes out.
 */
static void
enforce_or_blame(Load *load, List *outcomes)
{
	ErrorData *error;

	culprit_acquit();
	if ((error = attempt_run(enforce, &(Enforcing){load, outcomes})) == NULL)
		return;
	if (load->nworkers > 0 && culprit_may_explain(error))
	{
		error = indexes_find_suspect(load, error);
		culprit_report(load, error);
	}
	ReThrowError(error);
}

void
finish_load(Load *load, int64 npages, int64 nrows)
{
	List *outcomes;

	if (IsSubTransaction() || load->dry_run)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot finish a load in a subtransaction or a dry run"));

	outcomes = adopt_list_outcomes(load);
	load_close(load);
	fault_point("closed");
	load_check_undisturbed(load);
	check_counts(load, npages, nrows);
	for (int i = 0; i < load->ntargets; i++)
		locate_pages(load, &load->targets[i]);
	take_step(load, complete_storage);
	enforce_or_blame(load, outcomes);
	take_step(load, check_serializable);
	if (load->new_storage)
		take_step(load, update_pg_class);
	CommandCounterIncrement();

	if (load->wal_off)
		policy_check_wal_unused();
	load->finished = true;
	fault_point("finished");
}
