/*
 * indexes.c
 *	  Bring a target's indexes up to date, enforcing their constraints.
 */
#include "postgres.h"

#include "helper/indexes.h"

#include "access/genam.h"
#include "access/xact.h"
#include "storage/bufmgr.h"
#include "utils/guc.h"

#include "helper/newrows.h"
#include "helper/permit.h"

/* Inserting a row into a B-tree costs about this many times building it in. */
#define INSERT_COST_FACTOR 4

/* Up to here, either way is quick, and inserting blocks no reader. */
#define FEW_PAGES 128

/*
 * The server gives a build workers by its table's size.  A TOAST page holds so
 * few rows that, below this, starting them takes longer than they save.
 */
#define MIN_PARALLEL_TOAST_PAGES 8192

typedef struct Insertion
{
	EState *estate;
	ResultRelInfo *table;
	List *doubtful; /* deferrable indexes that have met a likely conflict */
} Insertion;

/* The indexes that INSERT would maintain. */
static List *
list_ready_indexes(Relation rel, bool *all_valid)
{
	List *ready = NIL;
	ListCell *cell;

	*all_valid = true;
	foreach (cell, RelationGetIndexList(rel))
	{
		Relation index = index_open(lfirst_oid(cell), RowExclusiveLock);

		if (index->rd_index->indisready)
		{
			ready = lappend_oid(ready, lfirst_oid(cell));
			*all_valid &= index->rd_index->indisvalid;
		}
		index_close(index, NoLock);
	}
	return ready;
}

static void
rebuild(Relation rel, List *indexes)
{
	int nest_level = NewGUCNestLevel();
	ListCell *cell;

	if (rel->rd_rel->relkind == RELKIND_TOASTVALUE &&
		RelationGetNumberOfBlocks(rel) < MIN_PARALLEL_TOAST_PAGES)
		(void) set_config_option("max_parallel_maintenance_workers", "0",
								 PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE,
								 true, 0, false);
	foreach (cell, indexes)
	{
		compat_reindex_index(lfirst_oid(cell), rel->rd_rel->relpersistence);
		CommandCounterIncrement();
	}
	AtEOXact_GUC(true, nest_level);
}

static void
insert_row(TupleTableSlot *slot, void *arg)
{
	Insertion *insertion = arg;
	List *doubtful =
		compat_insert_index_tuples(insertion->table, slot, insertion->estate);

	MemoryContextSwitchTo(insertion->estate->es_query_cxt);
	insertion->doubtful = list_concat_unique_oid(insertion->doubtful, doubtful);
	ResetPerTupleExprContext(insertion->estate);
}

static void
insert_new_rows(Relation rel, const LoadTarget *target)
{
	Insertion insertion = {.estate = CreateExecutorState()};
	List *doubtful;

	insertion.table = compat_init_result_relation(insertion.estate, rel);
	ExecOpenIndices(insertion.table, false);
	newrows_visit(rel, target, insert_row, &insertion);
	ExecCloseIndices(insertion.table);
	doubtful = list_copy(insertion.doubtful);
	FreeExecutorState(insertion.estate);

	/* Nothing will come to resolve a conflict; a rebuild reports it. */
	rebuild(rel, doubtful);
}

void
indexes_update(const Load *load, const LoadTarget *target, Relation rel)
{
	bool all_valid;
	List *indexes = list_ready_indexes(rel, &all_valid);
	bool many = target->npages > FEW_PAGES &&
				target->npages * INSERT_COST_FACTOR > target->first_block;

	if (indexes == NIL)
		return;

	/*
	 * After a rollback, entries inserted for new storage would point past the
	 * end of the old.  In an append, rebuilding would validate an index that
	 * is invalid, or fail on its old rows; and waiting for readers to let go of
	 * an index could deadlock with them.
	 */
	if (load->new_storage ||
		(many && all_valid && permit_try_exclusive_locks(indexes)))
		rebuild(rel, indexes);
	else
		insert_new_rows(rel, target);
}
