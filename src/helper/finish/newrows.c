/*
 * newrows.c
 *	  Visit the rows that a closed load has added to one target.
 *
 * Their blocks may hold other rows too: older ones, other sessions', and the
 * chunks that the server stored for inserted rows, which are indexed already.
 * Ours are those with the load's transaction and command ids.
 */
#include "postgres.h"

#include "helper/finish/newrows.h"

#include "access/htup_details.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/memutils.h"

#include "helper/finish/culprit.h"

/* The state of one visit to a target's rows. */
typedef struct Visit
{
	NewRows rows;
	Relation rel;
	RowVisitor visitor;
	void *arg;
	BufferAccessStrategy strategy;
	TupleTableSlot *slot;
	MemoryContext per_row;
	uint64 nrows;
} Visit;

/* Did the load store this tuple?  Frozen storage holds nothing else. */
static bool
is_new(const NewRows *rows, HeapTupleHeader tuple)
{
	return rows->frozen ||
		   (HeapTupleHeaderGetXmin(tuple) == GetTopTransactionIdIfAny() &&
			HeapTupleHeaderGetCmin(tuple) == rows->cid);
}

/*
 * Fill "tuples" with the load's rows in a pinned buffer, and return their
 * count. They stay where they are for as long as the pin is held.
 */
static int
list_new_rows(const Visit *visit, Buffer buffer, HeapTupleData *tuples)
{
	Page page = BufferGetPage(buffer);
	OffsetNumber last;
	int count = 0;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	last = PageGetMaxOffsetNumber(page);
	for (OffsetNumber i = FirstOffsetNumber; i <= last; i++)
	{
		ItemId item = PageGetItemId(page, i);
		HeapTuple tuple = &tuples[count];

		if (!ItemIdIsNormal(item) ||
			!is_new(&visit->rows, (HeapTupleHeader) PageGetItem(page, item)))
			continue;
		tuple->t_data = (HeapTupleHeader) PageGetItem(page, item);
		tuple->t_len = ItemIdGetLength(item);
		tuple->t_tableOid = RelationGetRelid(visit->rel);
		ItemPointerSet(&tuple->t_self, BufferGetBlockNumber(buffer), i);
		count++;
	}
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	return count;
}

/* Call the visitor for each of the load's rows in one block. */
static void
visit_block(Visit *visit, BlockNumber blkno)
{
	Buffer buffer = ReadBufferExtended(visit->rel, MAIN_FORKNUM, blkno,
									   RBM_NORMAL, visit->strategy);
	HeapTupleData tuples[MaxHeapTuplesPerPage];
	int count = list_new_rows(visit, buffer, tuples);
	MemoryContext old = MemoryContextSwitchTo(visit->per_row);

	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		culprit_watch(RelationGetRelid(visit->rel), &tuples[i].t_self);
		visit->visitor(
			ExecStoreBufferHeapTuple(&tuples[i], visit->slot, buffer),
			visit->arg);
		MemoryContextReset(visit->per_row);
	}
	culprit_acquit();
	MemoryContextSwitchTo(old);
	ExecClearTuple(visit->slot);
	ReleaseBuffer(buffer);
	visit->nrows += count;
}

void
newrows_visit(NewRows rows, Relation rel, RowVisitor visitor, void *arg)
{
	Visit visit = {.rows = rows,
				   .rel = rel,
				   .visitor = visitor,
				   .arg = arg,
				   .strategy = GetAccessStrategy(BAS_BULKREAD),
				   .slot = table_slot_create(rel, NULL),
				   .per_row = AllocSetContextCreate(CurrentMemoryContext,
													"pg_bulkfill row",
													ALLOCSET_DEFAULT_SIZES)};

	for (int i = 0; i < rows.blocks.count; i++)
		for (BlockNumber blkno = rows.blocks.spans[i].first;
			 blkno < rows.blocks.spans[i].end; blkno++)
		{
			CHECK_FOR_INTERRUPTS();
			visit_block(&visit, blkno);
		}
	if (visit.nrows != rows.count)
		ereport(
			ERROR, errcode(ERRCODE_DATA_CORRUPTED),
			errmsg("relation \"%s\" does not have the rows that were stored",
				   RelationGetRelationName(rel)));
	ExecDropSingleTupleTableSlot(visit.slot);
	FreeAccessStrategy(visit.strategy);
	MemoryContextDelete(visit.per_row);
}
