/*
 * store.h
 *	  Put a routed tuple in its leaf: its layout, NOT NULL and TOAST.
 *
 * The tuple then goes on a page, or waits with others for the leader to insert
 * it.
 */
#ifndef BULKFILL_STORE_H
#define BULKFILL_STORE_H

#include "base/cpu.h"
#include "loader/direct/pagebuffers.h"
#include "loader/protocol/plan.h"
#include "loader/direct/sender.h"

/* Value ids for one TOAST table that the leader has given us. */
typedef struct IdSupply
{
	ToastIds ids;
	size_t nused;
	int count; /* asked for last time */
} IdSupply;

/* Where a tuple that awaits insertion lies in Store.waiting. */
typedef struct WaitingRow
{
	int32_t leaf;
	uint32_t start;
	uint32_t len;
} WaitingRow;

/*
 * All that one worker needs to turn routed tuples into pages and inserted rows.
 */
typedef struct Store
{
	const Plan *plan;
	Sender *sender;
	PageBuffers buffers;
	uint64_t nrows;

	/*
	 * Tuples for bulkfill.insert_rows.  Once "inserts" is false, it stays so.
	 */
	bool inserts;
	Buffer waiting;
	VECTOR(WaitingRow) waiting_rows; /* empty if there is only one leaf */
	Buffer sorted;

	Toaster *toaster;
	IdSupply *id_supplies; /* by leaf */
	Buffer rearranged;
} Store;

typedef enum StoreResult
{
	STORE_DONE,
	STORE_REFUSED, /* the row is bad; *column is the root's, or -1 */
	STORE_FAILED
} StoreResult;

/* Make a store whose pages go to the sender, which must stay where it is. */
extern Store store_make(const Plan *plan, Sender *sender);
extern void store_free(Store *store);

/* Send the tuples that await insertion, if any. */
extern bool store_send_waiting(Store *store, LoadError *err);

/*
 * The slow path of store_tuple, for a tuple that is long, has nulls, is to be
 * inserted, or must be rearranged for its leaf.  "number" is the leaf's.
 */
extern StoreResult store_special_tuple(Store *store, int number, Tuple tuple,
									   int *column, LoadError *err);

/*
 * Store a tuple, given in the root's layout, in a leaf.  One that needs no
 * rearranging, NOT NULL check or TOAST goes straight to a page.
 */
INLINE StoreResult
store_tuple(Store *store, int leaf, Tuple tuple, int *column, LoadError *err)
{
	if (tuple.len > TOAST_THRESHOLD_BYTES || store->inserts ||
		store->plan->leaves[leaf].rearranged ||
		(((const TupleHeader *) tuple.data)->infomask & TUPLE_HAS_NULL))
		return store_special_tuple(store, leaf, tuple, column, err);
	store->nrows++;
	return pagebuffers_add(&store->buffers, leaf, tuple, err) ? STORE_DONE
															  : STORE_FAILED;
}

#endif
