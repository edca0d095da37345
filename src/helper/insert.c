/*
 * insert.c
 *	  bulkfill.insert_rows: store a client's tuples with the server's heap code.
 *
 * Free space, TOAST and the WAL are then handled just as for COPY, so logical
 * decoding sees every row.  Only the leader does this: the decoder keeps one
 * set of TOAST chunks for a transaction, which another writer's row would
 * discard.  The rows reach their indexes in bulkfill.finish, like those of
 * pages.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/hio.h"
#include "access/xact.h"
#include "fmgr.h"
#include "utils/memutils.h"

#include "helper/begin/claim.h"
#include "helper/core/message.h"
#include "walgen/fault.h"
#include "walgen/range.h"
#include "storage/bufmgr.h"

/* COPY's limits on one call of table_multi_insert(). */
#define MAX_BATCH_ROWS 1000
#define MAX_BATCH_BYTES 65535

/* The state of one call, with the batch that it is gathering for one leaf. */
typedef struct Inserter
{
	Load *load;
	BulkInsertState bistate;

	LoadTarget *leaf; /* NULL unless one is open */
	Relation rel;
	TupleDesc desc;
	TupleTableSlot *slots[MAX_BATCH_ROWS]; /* made as they are needed */
	int nslots;

	MemoryContext per_batch;
	int nrows;
	size_t nbytes;
} Inserter;

/* Store the batch, and note where its rows have gone. */
static void
flush_batch(Inserter *inserter)
{
	MemoryContext old = MemoryContextSwitchTo(inserter->per_batch);

	if (inserter->nrows > 0)
		table_multi_insert(inserter->rel, inserter->slots, inserter->nrows,
						   inserter->load->cid, 0, inserter->bistate);
	MemoryContextSwitchTo(old);
	for (int i = 0; i < inserter->nrows; i++)
	{
		BlockNumber block =
			ItemPointerGetBlockNumber(&inserter->slots[i]->tts_tid);

		blockset_add(&inserter->leaf->blocks, (BlockSpan){block, block + 1});
		ExecClearTuple(inserter->slots[i]);
	}
	inserter->leaf->ninserted += inserter->nrows;
	inserter->nrows = 0;
	inserter->nbytes = 0;
	MemoryContextReset(inserter->per_batch);
	CHECK_FOR_INTERRUPTS();
}

/* Store what is left for the open leaf, if there is one, and close it. */
static void
close_leaf(Inserter *inserter)
{
	if (inserter->leaf == NULL)
		return;
	flush_batch(inserter);
	while (inserter->nslots > 0)
		ExecDropSingleTupleTableSlot(inserter->slots[--inserter->nslots]);
	FreeTupleDesc(inserter->desc);
	ReleaseBulkInsertStatePin(inserter->bistate);
	table_close(inserter->rel, NoLock);
	inserter->leaf = NULL;
}

/* Make this the leaf that takes the following rows. */
static void
open_leaf(Inserter *inserter, int32 number)
{
	if (inserter->leaf != NULL && inserter->leaf->leaf == number)
		return;
	close_leaf(inserter);
	if (number >= inserter->load->nleaves)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the load has no leaf %d", number));
	inserter->leaf = claim_target(inserter->load, number);
	inserter->rel = table_open(inserter->leaf->relid, NoLock);

	/*
	 * A thousand pins on the relation's own descriptor would cost a third of
	 * the time.
	 */
	inserter->desc = CreateTupleDescCopy(RelationGetDescr(inserter->rel));
}

/* Add the message's next tuple to the batch, and store that if it is full. */
static void
add_row(Inserter *inserter, StringInfo in)
{
	TupleDesc desc = inserter->desc;
	MemoryContext old = MemoryContextSwitchTo(inserter->per_batch);
	HeapTuple tuple = message_get_tuple(in, desc->natts);

	MemoryContextSwitchTo(old);

	/* The server overwrites the other bits that are not the client's to set. */
	tuple->t_data->t_infomask &= HEAP_HASNULL | HEAP_HASVARWIDTH;

	if (inserter->nrows == inserter->nslots)
		inserter->slots[inserter->nslots++] =
			MakeSingleTupleTableSlot(desc, &TTSOpsHeapTuple);
	ExecStoreHeapTuple(tuple, inserter->slots[inserter->nrows++], true);
	inserter->nbytes += tuple->t_len;
	if (inserter->nrows == MAX_BATCH_ROWS ||
		inserter->nbytes >= MAX_BATCH_BYTES)
		flush_batch(inserter);
}

/*
 * Store a message's rows.  The bulk state holds a pin, and so cannot outlast
 * the statement, but its ring of buffers does.
 */
static void
insert_all(Load *load, StringInfo in)
{
	Inserter inserter = {
		.load = load,
		.bistate = GetBulkInsertState(),
		.per_batch = AllocSetContextCreate(
			CurrentMemoryContext, "pg_bulkfill batch", ALLOCSET_DEFAULT_SIZES)};

	FreeAccessStrategy(inserter.bistate->strategy);
	inserter.bistate->strategy = range_get_ring();
	while (in->cursor < in->len)
	{
		open_leaf(&inserter, message_get_word(in));
		add_row(&inserter, in);
	}
	close_leaf(&inserter);
	MemoryContextDelete(inserter.per_batch);
}

PG_FUNCTION_INFO_V1(bulkfill_insert_rows);

/* Insert tuples into the leaves of the open load. */
Datum
bulkfill_insert_rows(PG_FUNCTION_ARGS)
{
	Load *load = load_get();
	StringInfoData in = PG_GETARG_BOOL(1)
							? message_decompress(PG_GETARG_BYTEA_PP(0), "rows")
							: message_open(PG_GETARG_BYTEA_PP(0));

	/*
	 * In new storage, shared buffers would hide the pages that writers store.
	 */
	if (IsSubTransaction() || load->insert_pages == 0)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg(
				"cannot insert rows in a subtransaction, or in a load that takes only pages"));

	load_check_undisturbed(load);
	insert_all(load, &in);
	policy_wake_wal_writer();
	fault_point("inserted");

	/* Storing a value out of line has used up a command id. */
	load_accept_own_changes(load);
	message_keep_freed_memory();
	PG_RETURN_VOID();
}
