/*
 * store.h
 *	  Put a routed tuple in its leaf: its layout, NOT NULL, TOAST and a page.
 */
#ifndef BULKFILL_STORE_H
#define BULKFILL_STORE_H

#include "loader/direct/pagebuffers.h"
#include "loader/direct/plan.h"
#include "loader/direct/sender.h"

/* Value ids for one TOAST table that the leader has given us. */
typedef struct IdSupply
{
	ToastIds ids;
	size_t nused;
	int count; /* asked for last time */
} IdSupply;

/* One worker's. */
typedef struct Store
{
	const Plan *plan;
	const PageSink *sink;
	Connection *leader;
	PageBuffers buffers;
	uint64_t nrows;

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

extern Store store_make(const Plan *plan, Connection *leader, Sender *sender);
extern void store_free(Store *store);

extern StoreResult store_special_tuple(Store *store, int number, Tuple tuple,
									   int *column, LoadError *err);

/* The tuple is in the root's layout. */
static inline StoreResult
store_tuple(Store *store, int leaf, Tuple tuple, int *column, LoadError *err)
{
	if (tuple.len > TOAST_THRESHOLD_BYTES ||
		store->plan->leaves[leaf].rearranged ||
		(((const TupleHeader *) tuple.data)->infomask & TUPLE_HAS_NULL))
		return store_special_tuple(store, leaf, tuple, column, err);
	store->nrows++;
	return pagebuffers_add(&store->buffers, leaf, tuple, err) ? STORE_DONE
															  : STORE_FAILED;
}

/* Word the error for a null in one of the root's columns. */
extern void store_report_null(const Plan *plan, const char *relation,
							  int column, LoadError *err);

#endif
