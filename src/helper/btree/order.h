/*
 * order.h
 *	  Compare the entries of one B-tree, without opening it.
 *
 * Sorting goes by a prefix: the key's leading bits, in a form that compares as
 * one unsigned number.  Only where prefixes are equal and leave something out
 * are the columns compared.  That is all our own reasoning, so packing checks
 * the outcome with order_judge.
 */
#ifndef BULKFILL_ORDER_H
#define BULKFILL_ORDER_H

#include "helper/btree/tree.h"

/* An index tuple, and its prefix. */
typedef struct Entry
{
	uint64 high;
	uint64 low; /* its last bit is PREFIX_IS_PARTIAL */
	IndexTuple tuple;
} Entry;

/* The key goes on beyond the prefix.  Equal prefixes agree on this. */
#define PREFIX_IS_PARTIAL UINT64CONST(1)

typedef struct Order Order;

/* Prepare to compare a tree's entries, in the current memory context. */
extern Order *order_create(Forest *forest, const Tree *tree);

/* Return the descriptor of the index's tuples. */
extern TupleDesc order_desc(const Order *order);

/* Work out a tuple's prefix. */
extern Entry order_make_entry(Order *order, IndexTuple tuple);

/* Compare all the key columns of two tuples, with sort support. */
extern int order_compare_columns(Order *order, IndexTuple a, IndexTuple b);

/*
 * Compare two tuples' keys as the index itself does, by _bt_compare()'s rules.
 * *nequal gets the number of leading columns that are equal.
 */
extern int order_judge(Order *order, IndexTuple a, IndexTuple b, int *nequal);

/* Is any of a tuple's key columns null? */
extern bool order_has_null(const Order *order, IndexTuple tuple);

/* Compare two entries' keys. */
static inline int
order_compare_keys(Order *order, const Entry *a, const Entry *b)
{
	if (a->high != b->high)
		return a->high < b->high ? -1 : 1;
	if (a->low != b->low)
		return a->low < b->low ? -1 : 1;
	return a->low & PREFIX_IS_PARTIAL
			   ? order_compare_columns(order, a->tuple, b->tuple)
			   : 0;
}

/* Return a tuple's heap TID as a number, in ItemPointerCompare()'s order. */
static inline uint64
order_tid(const IndexTupleData *tuple)
{
	return (uint64) ItemPointerGetBlockNumberNoCheck(&tuple->t_tid) << 16 |
		   ItemPointerGetOffsetNumberNoCheck(&tuple->t_tid);
}

/* Does entry a come before b?  Equal keys are in the order of their TIDs. */
static inline bool
order_precedes(Order *order, const Entry *a, const Entry *b)
{
	int result = order_compare_keys(order, a, b);

	return result != 0 ? result < 0 : order_tid(a->tuple) < order_tid(b->tuple);
}

#endif
