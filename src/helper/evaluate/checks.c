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
	EState *estate;
	ResultRelInfo *root;
	TupleTableSlot *slot;
	bool tries_indexes;
	List *generated;	   /* the attnums of the root's stored ones */
	StringInfoData answer; /* to the latest tuple */

	/* NULL unless the table is partitioned. */
	PartitionTupleRouting *routing;
	ModifyTableState *modify;
} Checker;

/*
 * Set up the executor to check rows of rel, as CopyFrom() does to insert them.
 * Routing needs a ModifyTableState, so a partitioned table gets a dummy one.
 */
static void
checker_init(Checker *checker, Relation rel, bool tries_indexes)
{
	*checker = (Checker){.estate = CreateExecutorState(),
						 .tries_indexes = tries_indexes,
						 .generated = generated_list_stored(rel)};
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
	FreeExecutorState(checker->estate);
}

/* Store the next tuple in the slot, in per-tuple memory. */
static void
read_tuple(Checker *checker, StringInfo in)
{
	MemoryContext old =
		MemoryContextSwitchTo(GetPerTupleMemoryContext(checker->estate));
	int natts = checker->slot->tts_tupleDescriptor->natts;

	ExecStoreHeapTuple(message_get_tuple(in, natts), checker->slot, false);
	MemoryContextSwitchTo(old);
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
	Relation root = checker->root->ri_RelationDesc;
	ListCell *cell;

	resetStringInfo(&checker->answer);
	message_put_word(&checker->answer,
					 load_find_leaf(load_get(), RelationGetRelid(leaf)));
	foreach (cell, checker->generated)
	{
		AttrNumber attnum = generated_find_column(root, lfirst_int(cell), leaf);
		Form_pg_attribute att =
			TupleDescAttr(RelationGetDescr(leaf), attnum - 1);
		bool isnull;
		Datum value = slot_getattr(slot, attnum, &isnull);

		message_put_datum(&checker->answer, value, isnull, att->attlen,
						  att->attbyval);
	}
}

/*
 * Route the slot's tuple, compute its generated columns and test its
 * constraints, as CopyFrom() does, and write the answer.  A tuple that fails
 * raises the server's own error.
 */
static void
check_tuple(Checker *checker)
{
	EState *estate = checker->estate;
	ResultRelInfo *leaf = checker->root;
	TupleTableSlot *slot = checker->slot;

	if (checker->routing != NULL)
	{
		leaf = ExecFindPartition(checker->modify, checker->root,
								 checker->routing, slot, estate);
		slot = compat_convert_for_partition(leaf, slot, estate);
	}
	slot->tts_tableOid = RelationGetRelid(leaf->ri_RelationDesc);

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
	Checker checker;

	checker_init(&checker, rel, *may_skip);
	while (in->cursor < in->len)
	{
		read_tuple(&checker, in);
		check_tuple(&checker);
		message_put_string(out, checker.answer.data, checker.answer.len);
		ExecClearTuple(checker.slot);
		ResetPerTupleExprContext(checker.estate);
		CHECK_FOR_INTERRUPTS();
	}
	checker_end(&checker);
	table_close(rel, NoLock);
}

bytea *
checks_run(const bytea *tuples, bool keep_going)
{
	return message_answer(tuples, keep_going, check_tuples, &keep_going);
}
