/*
 * inorder.c
 *	  Insert a load's rows into B-trees in key order, several of them at once.
 *
 * In key order, each leaf is read, logged in full and written once, however
 * large the index is.  The entries go in by the server's own index_insert(), so
 * other sessions notice nothing that COPY would not do.
 *
 * Writers cannot do this: to them, the leader's rows are another transaction's.
 * Parallel workers share its transaction id and its locks, and inserting into a
 * B-tree needs nothing else of its own.  Whatever they do not take, the leader
 * does, so it is no matter if none can be started.
 */
#include "postgres.h"

#include "helper/finish/inorder.h"

#include "access/genam.h"
#include "access/parallel.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_am_d.h"
#include "storage/bufmgr.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/tuplesort.h"

#include "helper/btree/tree.h"
#include "helper/finish/culprit.h"
#include "helper/finish/newrows.h"
#include "walgen/fault.h"

/* For fewer rows, one pass over them for all the indexes is quicker. */
#define MIN_SORTED_ROWS 256

/* Inserting so many entries takes about as long as starting a worker. */
#define ENTRIES_PER_WORKER 10000

#define MIN_SORT_KB 64

/* The keys of the parallel context's table of contents. */
#define KEY_ROSTER UINT64CONST(1)
#define KEY_SPANS UINT64CONST(2)

/* The insertion of one target's rows into one index. */
typedef struct Chore
{
	Oid relid;
	Oid index;
	NewRows rows;
	bool is_portable; /* a parallel worker may do it */
	double weight;	  /* a guess at how long it takes */

	/* These are used in shared memory. */
	Size first_span;
	Suspect suspect; /* if it has failed */
} Chore;

/* The chores that the leader and its workers share. */
typedef struct Roster
{
	int sort_kb;
	int nchores;
	pg_atomic_uint32 next; /* the first that nobody has taken */
	Chore chores[FLEXIBLE_ARRAY_MEMBER];
} Roster;

/* The argument of sort_row. */
typedef struct Sorting
{
	Relation index;
	IndexInfo *info;
	EState *estate;
	ExprState *predicate;
	Tuplesortstate *sort;
} Sorting;

extern PGDLLEXPORT void bulkfill_inorder_main(dsm_segment *segment,
											  shm_toc *toc);

/*
 * Deferrable keys and exclusion constraints are left to the executor.  And
 * under temp_file_limit, a sort could fail where COPY would not.
 */
bool
inorder_add_chore(List **chores, const Load *load, const LoadTarget *target,
				  Oid index_oid)
{
	Relation index = index_open(index_oid, NoLock);
	NewRows rows = newrows_of(load, target);
	bool serves = rows.count >= MIN_SORTED_ROWS && temp_file_limit < 0 &&
				  index->rd_rel->relam == BTREE_AM_OID &&
				  index->rd_index->indimmediate &&
				  !index->rd_index->indisexclusion;

	if (serves)
	{
		MemoryContext old = MemoryContextSwitchTo(CurTransactionContext);
		Chore *chore = palloc(sizeof(Chore));

		*chore = (Chore){
			.relid = target->relid,
			.index = index_oid,
			.rows = rows,
			.is_portable = !load->new_storage && tree_is_plain(index),
			.weight = (double) rows.count + RelationGetNumberOfBlocks(index)};
		*chores = lappend(*chores, chore);
		MemoryContextSwitchTo(old);
	}
	index_close(index, NoLock);
	return serves;
}

/* Add a row's entry to the sort, if it has one; this is a RowVisitor. */
static void
sort_row(TupleTableSlot *slot, void *arg)
{
	const Sorting *sorting = arg;
	ExprContext *econtext = GetPerTupleExprContext(sorting->estate);
	Datum values[INDEX_MAX_KEYS];
	bool nulls[INDEX_MAX_KEYS];

	econtext->ecxt_scantuple = slot;
	if (ExecQual(sorting->predicate, econtext))
	{
		FormIndexDatum(sorting->info, slot, sorting->estate, values, nulls);
		tuplesort_putindextuplevalues(sorting->sort, sorting->index,
									  &slot->tts_tid, values, nulls);
	}
	ResetExprContext(econtext);
}

/* Insert the sorted entries, as ExecInsertIndexTuples() would each. */
static void
insert_sorted(const Sorting *sorting, Relation rel)
{
	Relation index = sorting->index;
	IndexUniqueCheck check =
		index->rd_index->indisunique ? UNIQUE_CHECK_YES : UNIQUE_CHECK_NO;
	IndexTuple entry;

	while ((entry = tuplesort_getindextuple(sorting->sort, true)) != NULL)
	{
		MemoryContext old =
			MemoryContextSwitchTo(GetPerTupleMemoryContext(sorting->estate));
		Datum values[INDEX_MAX_KEYS];
		bool nulls[INDEX_MAX_KEYS];

		CHECK_FOR_INTERRUPTS();
		culprit_watch(RelationGetRelid(rel), &entry->t_tid);
		index_deform_tuple(entry, RelationGetDescr(index), values, nulls);
		(void) index_insert(index, values, nulls, &entry->t_tid, rel, check,
							false, sorting->info);
		culprit_acquit();
		MemoryContextSwitchTo(old);
		ResetPerTupleExprContext(sorting->estate);
	}
}

/* Do one chore, with so much memory for its sort. */
static void
do_chore(const Chore *chore, NewRows rows, int sort_kb)
{
	Relation rel = table_open(chore->relid, RowExclusiveLock);
	Sorting sorting = {.index = index_open(chore->index, RowExclusiveLock),
					   .estate = CreateExecutorState()};
	MemoryContext old = MemoryContextSwitchTo(sorting.estate->es_query_cxt);

	sorting.info = BuildIndexInfo(sorting.index);
	sorting.predicate =
		ExecPrepareQual(sorting.info->ii_Predicate, sorting.estate);
	sorting.sort = tuplesort_begin_index_btree(rel, sorting.index, false, false,
											   sort_kb, NULL, TUPLESORT_NONE);
	newrows_visit(rows, rel, sort_row, &sorting);
	tuplesort_performsort(sorting.sort);
	insert_sorted(&sorting, rel);
	tuplesort_end(sorting.sort);
	MemoryContextSwitchTo(old);
	FreeExecutorState(sorting.estate);
	index_close(sorting.index, NoLock);
	table_close(rel, NoLock);
	fault_point(IsParallelWorker() ? "indexed-by-worker" : "indexed");
}

/* Do one chore of the roster's, and leave its suspect there if it fails. */
static void
do_shared_chore(shm_toc *toc, Chore *chore, int sort_kb)
{
	PG_TRY();
	{
		NewRows rows = chore->rows;

		rows.blocks.spans =
			(BlockSpan *) shm_toc_lookup(toc, KEY_SPANS, false) +
			chore->first_span;
		do_chore(chore, rows, sort_kb);
	}
	PG_CATCH();
	{
		chore->suspect = culprit_suspect;
		PG_RE_THROW();
	}
	PG_END_TRY();
}

/* Take chores from the roster until none is left, in a worker or the leader. */
void
bulkfill_inorder_main(dsm_segment *segment, shm_toc *toc)
{
	Roster *roster = shm_toc_lookup(toc, KEY_ROSTER, false);
	uint32 number;

	while ((number = pg_atomic_fetch_add_u32(&roster->next, 1)) <
		   (uint32) roster->nchores)
		do_shared_chore(toc, &roster->chores[number], roster->sort_kb);
}

/* Copy chores, with their blocks, to a parallel context's shared memory. */
static Roster *
share_chores(ParallelContext *context, const List *chores)
{
	Size size = offsetof(Roster, chores) + list_length(chores) * sizeof(Chore);
	Size nspans = 0;
	Roster *roster;
	BlockSpan *spans;
	ListCell *cell;

	foreach (cell, chores)
	{
		Chore *chore = lfirst(cell);

		chore->first_span = nspans;
		nspans += chore->rows.blocks.count;
	}
	shm_toc_estimate_chunk(&context->estimator, size);
	shm_toc_estimate_chunk(&context->estimator, nspans * sizeof(BlockSpan));
	shm_toc_estimate_keys(&context->estimator, 2);
	InitializeParallelDSM(context);

	roster = shm_toc_allocate(context->toc, size);
	spans = shm_toc_allocate(context->toc, nspans * sizeof(BlockSpan));
	roster->sort_kb =
		Max(maintenance_work_mem / (context->nworkers + 1), MIN_SORT_KB);
	roster->nchores = list_length(chores);
	pg_atomic_init_u32(&roster->next, 0);
	foreach (cell, chores)
	{
		const Chore *chore = lfirst(cell);

		roster->chores[foreach_current_index(cell)] = *chore;
		memcpy(spans + chore->first_span, chore->rows.blocks.spans,
			   chore->rows.blocks.count * sizeof(BlockSpan));
	}
	shm_toc_insert(context->toc, KEY_ROSTER, roster);
	shm_toc_insert(context->toc, KEY_SPANS, spans);
	return roster;
}

/*
 * Suspect the row for which the error that is being raised was.  Several chores
 * may have failed at once, so that is found by the index that the error names.
 * This may not read the catalog; "names" has those of the roster's indexes.
 */
static void
choose_suspect(const Roster *roster, const List *names, MemoryContext context)
{
	MemoryContext old = MemoryContextSwitchTo(context);
	const ErrorData *error = CopyErrorData();

	MemoryContextSwitchTo(old);
	culprit_acquit();
	for (int i = 0; error->constraint_name != NULL && i < roster->nchores; i++)
		if (OidIsValid(roster->chores[i].suspect.relid) &&
			strcmp(error->constraint_name, list_nth(names, i)) == 0)
			culprit_suspect = roster->chores[i].suspect;
}

/* Work through the roster, and wait for the workers that do so too. */
static void
take_part(ParallelContext *parallel, const Roster *roster, const List *names)
{
	MemoryContext context = CurrentMemoryContext;

	PG_TRY();
	{
		bulkfill_inorder_main(parallel->seg, parallel->toc);
		WaitForParallelWorkersToFinish(parallel);
	}
	PG_CATCH();
	{
		choose_suspect(roster, names, context);
		PG_RE_THROW();
	}
	PG_END_TRY();
}

/* Do portable chores with the help of so many parallel workers. */
static void
do_in_parallel(const List *chores, int nworkers)
{
	ParallelContext *context;
	Roster *roster;
	List *names = NIL;
	ListCell *cell;

	foreach (cell, chores)
		names = lappend(names, get_rel_name(((Chore *) lfirst(cell))->index));
	EnterParallelMode();
	context = CreateParallelContext("$libdir/pg_bulkfill",
									"bulkfill_inorder_main", nworkers);
	roster = share_chores(context, chores);
	LaunchParallelWorkers(context);
	take_part(context, roster, names);
	DestroyParallelContext(context);
	ExitParallelMode();
}

/* Put the heavier Chore first; for list_sort. */
static int
compare_chores(const ListCell *left, const ListCell *right)
{
	const Chore *a = lfirst(left);
	const Chore *b = lfirst(right);

	return (a->weight < b->weight) - (a->weight > b->weight);
}

void
inorder_insert(const Load *load, List *chores)
{
	List *portable = NIL;
	uint64 nentries = 0;
	int nworkers;
	ListCell *cell;

	list_sort(chores, compare_chores);
	foreach (cell, chores)
		if (((Chore *) lfirst(cell))->is_portable)
		{
			portable = lappend(portable, lfirst(cell));
			nentries += ((Chore *) lfirst(cell))->rows.count;
		}

	if (fault_omits("few-entries"))
		nentries *= ENTRIES_PER_WORKER;

	/* The leader is one of those who work. */
	nworkers = Min(Min(load->nworkers, list_length(portable)),
				   (int) Min(nentries / ENTRIES_PER_WORKER, PG_INT32_MAX)) -
			   1;
	nworkers = Min(nworkers, max_parallel_maintenance_workers);
	if (nworkers > 0)
		do_in_parallel(portable, nworkers);
	foreach (cell, chores)
	{
		const Chore *chore = lfirst(cell);

		if (nworkers <= 0 || !chore->is_portable)
			do_chore(chore, chore->rows, maintenance_work_mem);
	}
}
