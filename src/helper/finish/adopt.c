/*
 * adopt.c
 *	  Take over the B-trees that the writers have built.
 */
#include "postgres.h"

#include "helper/finish/adopt.h"

#include "access/genam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "utils/snapmgr.h"

#include "helper/btree/tree.h"
#include "helper/core/classrow.h"
#include "helper/finish/culprit.h"

/* What the leader keeps of a Tree. */
typedef struct Outcome
{
	Oid index;
	int target;
	TreeState state;
	ItemPointerData duplicate;
	uint64 nentries;
	WalMode wal;
} Outcome;

List *
adopt_list_outcomes(const Load *load)
{
	Forest *forest = tree_get_forest(load_get_shared(load));
	List *outcomes = NIL;

	for (int i = 0; forest != NULL && i < forest->ntrees; i++)
	{
		Tree *tree = &forest->trees[i];
		Outcome *outcome = palloc(sizeof(Outcome));

		outcome->state = pg_atomic_read_u32(&tree->state);
		pg_read_barrier();
		outcome->index = tree->index;
		outcome->target = tree->target;
		outcome->duplicate = tree->duplicate;
		outcome->nentries = pg_atomic_read_u64(&tree->nentries);
		outcome->wal = tree->file.storage.wal;
		outcomes = lappend(outcomes, outcome);
	}
	return outcomes;
}

/* Refuse a row whose key another has too, as _bt_check_unique() would. */
static void
report_duplicate(Oid relid, Outcome *outcome)
{
	Relation rel = table_open(relid, NoLock);
	Relation index = index_open(outcome->index, NoLock);
	TupleTableSlot *slot = table_slot_create(rel, NULL);
	Datum values[INDEX_MAX_KEYS];
	bool nulls[INDEX_MAX_KEYS];
	const char *key;

	if (!table_tuple_fetch_row_version(rel, &outcome->duplicate, SnapshotAny,
									   slot))
		elog(ERROR, "failed to fetch a row of the load");
	FormIndexDatum(BuildIndexInfo(index), slot, NULL, values, nulls);
	key = BuildIndexValueDescription(index, values, nulls);
	culprit_watch(relid, &outcome->duplicate);
	ereport(ERROR, errcode(ERRCODE_UNIQUE_VIOLATION),
			errmsg("duplicate key value violates unique constraint \"%s\"",
				   RelationGetRelationName(index)),
			key != NULL ? errdetail("Key %s already exists.", key) : 0,
			errtableconstraint(rel, RelationGetRelationName(index)));
}

/* Make sure that a built tree has all its target's rows, and record it. */
static void
adopt_tree(const Load *load, LoadTarget *target, const Outcome *outcome)
{
	Relation index = index_open(outcome->index, NoLock);
	MemoryContext old;

	if (outcome->nentries != target->ntuples + target->ninserted)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("index \"%s\" does not have the rows that were stored",
					   RelationGetRelationName(index)));
	if (load->wal_off && outcome->wal == WAL_SYNCED)
		smgrimmedsync(RelationGetSmgr(index), MAIN_FORKNUM);
	classrow_record_size(index, (double) outcome->nentries, false);
	index_close(index, NoLock);

	old = MemoryContextSwitchTo(TopTransactionContext);
	target->built_indexes = lappend_oid(target->built_indexes, outcome->index);
	MemoryContextSwitchTo(old);
}

void
adopt_trees(Load *load, const List *outcomes)
{
	ListCell *cell;

	foreach (cell, outcomes)
	{
		Outcome *outcome = lfirst(cell);
		LoadTarget *target = &load->targets[outcome->target];

		if (outcome->state == TREE_HAS_DUPLICATE)
			report_duplicate(target->relid, outcome);
		if (outcome->state == TREE_BUILT)
			adopt_tree(load, target, outcome);
	}
	CommandCounterIncrement();
}
