/*
 * indexes.c
 *	  Bring a load's indexes up to date, enforcing their constraints.
 *
 * Inserting the new rows is what COPY does, so it defines the right outcome.
 * Rebuilding an index is a shortcut, and gives way to inserting wherever it
 * fails for a reason of its own.
 */
#include "postgres.h"

#include "helper/finish/indexes.h"

#include "access/genam.h"
#include "access/table.h"
#include "access/xact.h"
#include "nodes/makefuncs.h"
#include "storage/bufmgr.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "helper/core/attempt.h"
#include "helper/core/locks.h"
#include "helper/core/triggers.h"
#include "helper/finish/culprit.h"
#include "helper/finish/inorder.h"
#include "helper/finish/newrows.h"

/* Inserting a row into a B-tree costs about this many times building it in. */
#define INSERT_COST_FACTOR 4

/* Up to here, either way is quick, and inserting blocks no reader. */
#define FEW_PAGES 128

/*
 * The server gives a build workers by its table's size.  A TOAST page holds so
 * few rows that, below this, starting them takes longer than they save.
 */
#define MIN_PARALLEL_TOAST_PAGES 8192

/* The argument of rebuild: an index and its table. */
typedef struct Rebuild
{
	Relation rel;
	Oid index;
} Rebuild;

/* The argument of insert_row: the executor's state for the table. */
typedef struct Insertion
{
	EState *estate;
	ResultRelInfo *table;
} Insertion;

/* Lock a table's indexes, and list those that INSERT would maintain. */
static List *
list_ready_indexes(Relation rel)
{
	List *ready = NIL;
	ListCell *cell;

	foreach (cell, RelationGetIndexList(rel))
	{
		Relation index = index_open(lfirst_oid(cell), RowExclusiveLock);

		if (index->rd_index->indisready)
			ready = lappend_oid(ready, lfirst_oid(cell));
		index_close(index, NoLock);
	}
	return ready;
}

/*
 * REINDEX one index, without parallel workers if it is a small TOAST table's.
 * This is an Attempt, whose argument is a Rebuild.
 */
static void
rebuild(void *arg)
{
	const Rebuild *request = arg;
	int nest_level = NewGUCNestLevel();

	if (request->rel->rd_rel->relkind == RELKIND_TOASTVALUE &&
		RelationGetNumberOfBlocks(request->rel) < MIN_PARALLEL_TOAST_PAGES)
		(void) set_config_option("max_parallel_maintenance_workers", "0",
								 PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE,
								 true, 0, false);
	compat_reindex_index(request->index, request->rel->rd_rel->relpersistence);
	CommandCounterIncrement();
	AtEOXact_GUC(true, nest_level);
}

/*
 * Could a build fail where inserting would not?  It sorts in temporary files;
 * it evaluates expressions as the owner, for old rows too, and from version 17
 * without the search_path; and it enforces a deferrable key even if that key's
 * trigger is disabled, or was for the old rows.
 */
static bool
rebuild_is_stricter(Relation index)
{
	return temp_file_limit >= 0 || !index->rd_index->indimmediate ||
		   !heap_attisnull(index->rd_indextuple, Anum_pg_index_indexprs,
						   NULL) ||
		   !heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, NULL);
}

/*
 * Rebuild an index, or return false if the rows must be inserted into it after
 * all.  An interruption, or the violation of a constraint that is not
 * deferrable, is an error either way and is raised.
 */
static bool
try_to_rebuild(Relation rel, Oid index_oid)
{
	Relation index = index_open(index_oid, NoLock);
	FormData_pg_index form = *index->rd_index;
	bool stricter = rebuild_is_stricter(index);
	Rebuild request = {rel, index_oid};
	ErrorData *error = NULL;

	index_close(index, NoLock);

	/* A build would make it valid, and is not allowed on a TOAST table. */
	if (!form.indisvalid)
		return false;

	/* Subtransactions are spared, since many of them slow other sessions. */
	if (stricter)
		error = attempt_run(rebuild, &request);
	else
		rebuild(&request);
	if (error == NULL)
		return true;

	if (attempt_was_interrupted(error) ||
		(form.indimmediate && ERRCODE_TO_CATEGORY(error->sqlerrcode) ==
								  ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION))
		ReThrowError(error);
	ereport(NOTICE,
			errmsg("inserting the rows into index \"%s\" one by one, since "
				   "building it failed: %s",
				   get_rel_name(index_oid), error->message));
	return false;
}

/*
 * Give an index new storage with no entries, evaluating none of its
 * expressions.  After a rollback, entries added to its old storage would point
 * past the end of the table's.
 */
static void
make_empty(Relation rel, Oid index_oid)
{
	Relation index = index_open(index_oid, AccessExclusiveLock);
	IndexInfo *info = BuildDummyIndexInfo(index);

	info->ii_Predicate = list_make1(makeBoolConst(false, false));
	RelationSetNewRelfilenumber(index, rel->rd_rel->relpersistence);
	index_build(rel, index, info, true, false);
	index_close(index, NoLock);
}

/*
 * Fire the trigger that decides whether a row violates a deferrable key.
 *
 * A deferrable key has met a likely conflict.  Its trigger would decide at the
 * commit; as no row is deleted before then, it may as well decide now.
 */
static void
recheck_key(const ResultRelInfo *table, Oid index, TupleTableSlot *slot)
{
	TriggerDesc *triggers = table->ri_TrigDesc;

	for (int i = 0; triggers != NULL && i < triggers->numtriggers; i++)
	{
		Trigger *trigger = &triggers->triggers[i];

		if (trigger->tgfoid == F_UNIQUE_KEY_RECHECK &&
			trigger->tgconstrindid == index && trigger_is_enabled(trigger))
			trigger_fire(unique_key_recheck, trigger, table->ri_RelationDesc,
						 slot);
	}
}

/* Add one row to the indexes, and settle any likely conflict; a RowVisitor. */
static void
insert_row(TupleTableSlot *slot, void *arg)
{
	const Insertion *insertion = arg;
	List *doubtful =
		compat_insert_index_tuples(insertion->table, slot, insertion->estate);
	ListCell *cell;

	foreach (cell, doubtful)
		recheck_key(insertion->table, lfirst_oid(cell), slot);
	ResetPerTupleExprContext(insertion->estate);
}

/* Insert a target's new rows into the listed indexes, and into no others. */
static void
insert_new_rows(const Load *load, const LoadTarget *target, Relation rel,
				const List *indexes)
{
	Insertion insertion = {.estate = CreateExecutorState()};
	ResultRelInfo *table = compat_init_result_relation(insertion.estate, rel);

	insertion.table = table;
	ExecOpenIndices(table, false);
	for (int i = 0; i < table->ri_NumIndices; i++)
		table->ri_IndexRelationInfo[i]->ii_ReadyForInserts = list_member_oid(
			indexes, RelationGetRelid(table->ri_IndexRelationDescs[i]));
	newrows_visit(newrows_of(load, target), rel, insert_row, &insertion);
	ExecCloseIndices(table);
	FreeExecutorState(insertion.estate);
}

/*
 * Rebuild a target's indexes, or else insert its rows into them.  Those that
 * take the rows in key order are only added to a list of chores.
 */
static void
update_target(const Load *load, const LoadTarget *target, List **chores)
{
	Relation rel = table_open(target->relid, NoLock);
	List *indexes =
		list_difference_oid(list_ready_indexes(rel), target->built_indexes);
	uint64 npages = blockset_count(&target->blocks);
	bool many =
		npages > FEW_PAGES && npages * INSERT_COST_FACTOR > target->first_block;
	List *remaining = NIL;
	ListCell *cell;

	/*
	 * A rebuild stops the index's readers, on standbys too, so a load that
	 * shares its table never tries one.  Nor does any append wait for those
	 * readers, as it could deadlock with them.
	 */
	bool rebuilds =
		load->new_storage || (many && !load->contested &&
							  locks_try_all(indexes, AccessExclusiveLock));

	foreach (cell, indexes)
	{
		bool rebuilt;

		culprit_suspect.rebuilt_index = lfirst_oid(cell);
		rebuilt = rebuilds && try_to_rebuild(rel, lfirst_oid(cell));
		culprit_acquit();
		if (rebuilt)
			continue;
		if (load->new_storage)
			make_empty(rel, lfirst_oid(cell));
		if (!inorder_add_chore(chores, load, target, lfirst_oid(cell)))
			remaining = lappend_oid(remaining, lfirst_oid(cell));
	}
	if (remaining != NIL)
		insert_new_rows(load, target, rel, remaining);
	table_close(rel, NoLock);
}

/* Bring the indexes of the targets from "first" up to "end" up to date. */
static void
update_targets(const Load *load, int first, int end)
{
	MemoryContext per_target = AllocSetContextCreate(
		CurrentMemoryContext, "pg_bulkfill target", ALLOCSET_DEFAULT_SIZES);
	List *chores = NIL;

	for (int i = first; i < end; i++)
	{
		MemoryContext old = MemoryContextSwitchTo(per_target);

		if (load->targets[i].blocks.count > 0)
			update_target(load, &load->targets[i], &chores);
		MemoryContextSwitchTo(old);
		MemoryContextReset(per_target);
	}
	inorder_insert(load, chores);
}

/* A leaf's index may need a value that only its TOAST table's can find. */
void
indexes_update(const Load *load)
{
	update_targets(load, load->nleaves, load->ntargets);
	update_targets(load, 0, load->nleaves);
}

/* The argument of insert_instead: the index whose rebuild has failed. */
typedef struct Retrial
{
	const Load *load;
	Oid index;
} Retrial;

/* Insert a leaf's rows into one index; this is an Attempt on a Retrial. */
static void
insert_instead(void *arg)
{
	const Retrial *retrial = arg;
	const Load *load = retrial->load;
	Oid relid = IndexGetRelation(retrial->index, false);
	const LoadTarget *target = &load->targets[load_find_leaf(load, relid)];
	Relation rel = table_open(relid, NoLock);

	if (load->new_storage)
		make_empty(rel, retrial->index);
	insert_new_rows(load, target, rel, list_make1_oid(retrial->index));
	table_close(rel, NoLock);
}

ErrorData *
indexes_find_suspect(const Load *load, ErrorData *error)
{
	Retrial retrial = {load, culprit_suspect.rebuilt_index};
	ErrorData *again;

	if (!OidIsValid(retrial.index))
		return error;
	again = attempt_run(insert_instead, &retrial);
	if (again != NULL && again->sqlerrcode == error->sqlerrcode)
		return again;
	culprit_acquit();
	return error;
}
