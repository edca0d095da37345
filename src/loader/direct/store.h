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

/* All that one worker needs to turn routed tuples into pages. */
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

/* Make a store whose pages go to the sender, which must stay where it is. */
extern Store store_make(const Plan *plan, Connection *leader, Sender *sender);
extern void store_free(Store *store);

/*
 * The slow path of store_tuple, for a tuple that is long, has nulls, or must be
 * rearranged for its leaf.  "number" is the leaf's.
 */
extern StoreResult store_special_tuple(Store *store, int number, Tuple tuple,
									   int *column, LoadError *err);

/*
 * Store a tuple, given in the root's layout, in a leaf.  One that needs no
 * rearranging, NOT NULL check or TOAST goes straight to a page.
 */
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

/*
 * Set the error for a forbidden null in one of the root's columns.  The message
 * must agree with that of the server's ReportNotNullViolationError().
 */
extern void store_report_null(const Plan *plan, const char *relation,
							  int column, LoadError *err);

#endif
