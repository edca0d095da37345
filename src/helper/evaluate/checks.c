/*
 * checks.c
 *	  bulkfill.check_rows: route tuples and test their constraints, unstored.
 *
 * This runs in the leader, the only session that can open the table, and uses
 * the executor as COPY does, so the verdicts and their wording are COPY's.
 */
#include "postgres.h"

#include "helper/evaluate/evaluate.h"

#include "access/table.h"
#include "access/tupconvert.h"
#include "executor/execPartition.h"
#include "executor/nodeModifyTable.h"
#include "miscadmin.h"
#include "partitioning/partdesc.h"

#include "helper/core/message.h"
#include "helper/rules/generated.h"

/* The executor state with which one call's tuples are routed and checked. */
typedef struct Checker
{
	Relation table; /* the load's, in whose layout the tuples are */
	EState *estate;
	ResultRelInfo *root; /* that table, or among siblings one leaf */
	TupleTableSlot *slot;
	TupleConversionMap *map; /* from the one to the other, or NULL */
	bool tries_indexes;
	List *generated;	   /* the attnums of the table's stored ones */
	StringInfoData answer; /* to the latest tuple */

	/* NULL unless the table is partitioned. */
	PartitionTupleRouting *routing;
	ModifyTableState *modify;
} Checker;

/*
 * Set up the executor to check rows of a relation, as CopyFrom() does to insert
 * them.  Routing needs a ModifyTableState, so a partitioned table gets a dummy
 * one.
 */
static void
checker_init(Checker *checker, Relation table, Oid relid, bool tries_indexes)
{
	Relation rel = table_open(relid, NoLock);

	*checker = (Checker){.table = table,
						 .estate = CreateExecutorState(),
						 .tries_indexes = tries_indexes,
						 .generated = generated_list_stored(table)};
	if (rel != table)
		checker->map = convert_tuples_by_name(RelationGetDescr(table),
											  RelationGetDescr(rel));
	initStringInfo(&checker->answer);
	checker->root = compat_init_result_relation(checker->estate, rel);
	checker->slot = ExecInitExtraTupleSlot(
		checker->estate, RelationGetDescr(rel), &TTSOpsHeapTuple);
	if (rel->rd_rel->relkind != RELKIND_PARTITIONED_TABLE)
	{
		if (tries_indexes)
			ExecOpenIndices(checker->root, false);
		return;
	}

	/* COPY keeps a partition whose DETACH CONCURRENTLY began after it did. */
	checker->estate->es_partition_directory =
		CreatePartitionDirectory(checker->estate->es_query_cxt, false);
	checker->modify = makeNode(ModifyTableState);
	checker->modify->ps.state = checker->estate;
	checker->modify->operation = CMD_INSERT;
	checker->modify->mt_nrels = 1;
	checker->modify->resultRelInfo = checker->root;
	checker->modify->rootResultRelInfo = checker->root;
	checker->routing = ExecSetupPartitionTupleRouting(checker->estate, rel);
}

/* Release the slots, partitions and indexes that the checker has opened. */
static void
checker_end(Checker *checker)
{
	ExecResetTupleTable(checker->estate->es_tupleTable, false);
	if (checker->routing != NULL)
		ExecCleanupTupleRouting(checker->modify, checker->routing);
	ExecCloseIndices(checker->root);
	table_close(checker->root->ri_RelationDesc, NoLock);
	FreeExecutorState(checker->estate);
}

/*
 * Evaluate the indexes' predicates and expressions, as ExecInsertIndexTuples()
 * would.  A row for which one fails can be skipped now, but not once it is
 * stored.
 */
static void
try_index_expressions(const ResultRelInfo *leaf, TupleTableSlot *slot,
					  EState *estate)
{
	ExprContext *econtext = GetPerTupleExprContext(estate);
	Datum values[INDEX_MAX_KEYS];
	bool nulls[INDEX_MAX_KEYS];

	econtext->ecxt_scantuple = slot;
	for (int i = 0; i < leaf->ri_NumIndices; i++)
	{
		IndexInfo *info = leaf->ri_IndexRelationInfo[i];

		if (!info->ii_ReadyForInserts)
			continue;
		if (info->ii_PredicateState == NULL)
			info->ii_PredicateState =
				ExecPrepareQual(info->ii_Predicate, estate);
		if (ExecQual(info->ii_PredicateState, econtext))
			FormIndexDatum(info, slot, estate, values, nulls);
	}
}

/* Write the answer for a good tuple, which is in the layout of its leaf. */
static void
write_answer(Checker *checker, Relation leaf, TupleTableSlot *slot)
{
	ListCell *cell;

	resetStringInfo(&checker->answer);
	message_put_word(&checker->answer,
					 load_find_leaf(load_get(), RelationGetRelid(leaf)));
	foreach (cell, checker->generated)
	{
		AttrNumber attnum =
			generated_find_column(checker->table, lfirst_int(cell), leaf);
		Form_pg_attribute att =
			TupleDescAttr(RelationGetDescr(leaf), attnum - 1);
		bool isnull;
		Datum value = slot_getattr(slot, attnum, &isnull);

		message_put_datum(&checker->answer, value, isnull, att->attlen,
						  att->attbyval);
	}
}

/*
 * Route a tuple, compute its generated columns and test its
 * constraints, as CopyFrom() does, and write the answer.  A tuple that fails
 * raises the server's own error.
 */
static void
check_tuple(Checker *checker, HeapTuple tuple)
{
	EState *estate = checker->estate;
	ResultRelInfo *leaf = checker->root;
	TupleTableSlot *slot = ExecStoreHeapTuple(
		checker->map != NULL ? execute_attr_map_tuple(tuple, checker->map)
							 : tuple,
		checker->slot, true);

	if (checker->routing != NULL)
	{
		leaf = ExecFindPartition(checker->modify, checker->root,
								 checker->routing, slot, estate);
		slot = compat_convert_for_partition(leaf, slot, estate);
	}
	slot->tts_tableOid = RelationGetRelid(leaf->ri_RelationDesc);

	/* A foreign partition's own server does the rest. */
	if (leaf->ri_FdwRoutine != NULL)
	{
		write_answer(checker, leaf->ri_RelationDesc, slot);
		return;
	}
	if (checker->generated != NIL)
		ExecComputeStoredGenerated(leaf, estate, slot, CMD_INSERT);
	if (RelationGetDescr(leaf->ri_RelationDesc)->constr != NULL)
		ExecConstraints(leaf, slot, estate);
	if (checker->routing == NULL &&
		leaf->ri_RelationDesc->rd_rel->relispartition)
		ExecPartitionCheck(leaf, slot, estate, true);
	if (checker->tries_indexes)
		try_index_expressions(leaf, slot, estate);
	write_answer(checker, leaf->ri_RelationDesc, slot);
}

/*
 * Answer each tuple as protocol.h says; this is an Answerer.  arg points to
 * whether bad rows may be skipped, for only then is it worth trying the
 * indexes' expressions.
 */
static void
check_tuples(StringInfo in, StringInfo out, void *arg)
{
	const Load *load = load_get();
	const bool *may_skip = arg;
	Relation rel = table_open(load->relid, NoLock);
	int natts = RelationGetNumberOfAttributes(rel);
	bool has_siblings = load->siblings != NIL;
	int ncheckers = has_siblings ? load->nleaves : 1;
	Checker *checkers = palloc0(ncheckers * sizeof(Checker));

	while (in->cursor < in->len)
	{
		int leaf = 0;
		HeapTuple tuple =
			has_siblings ? message_get_routed_tuple(in, natts, ncheckers, &leaf)
						 : message_get_tuple(in, natts);
		Checker *checker = &checkers[leaf];

		if (checker->estate == NULL)
			checker_init(checker, rel,
						 has_siblings ? load->targets[leaf].relid : load->relid,
						 *may_skip);
		check_tuple(checker, tuple);
		message_put_string(out, checker->answer.data, checker->answer.len);
		ExecClearTuple(checker->slot);
		if (checker->map != NULL)
			heap_freetuple(tuple);
		ResetPerTupleExprContext(checker->estate);
		CHECK_FOR_INTERRUPTS();
	}
	for (int i = 0; i < ncheckers; i++)
		if (checkers[i].estate != NULL)
			checker_end(&checkers[i]);
	table_close(rel, NoLock);
}

bytea *
checks_run(const bytea *tuples, bool keep_going)
{
	return message_answer(tuples, keep_going, check_tuples, &keep_going);
}
