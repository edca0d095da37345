/*
 * route.h
 *	  Find a tuple's partition, for keys whose order and hash are certain.
 *
 * A tree of PartitionNodes mirrors the server's PartitionBoundInfo, and is
 * never changed once built, so all threads share it.
 */
#ifndef BULKFILL_ROUTE_H
#define BULKFILL_ROUTE_H

#include "pagebuild/heap/tuple.h"

/*
 * The types of key that the client can route by.  Each stands for its type's
 * default operator class.
 */
typedef enum KeyType
{
	KEY_BOOL,
	KEY_INT2,
	KEY_INT4, /* and date */
	KEY_INT8, /* and time, timestamp and timestamptz */
	KEY_UUID,
	KEY_TEXT /* text, varchar and bytea, compared and hashed bytewise */
} KeyType;

/* One column of a partition key. */
typedef struct PartitionKey
{
	int column; /* in the root's layout */
	KeyType type;
} PartitionKey;

/* One column's part of a bound.  The value counts only if it is finite. */
typedef struct PartitionBound
{
	int infinite; /* -1 for MINVALUE, 1 for MAXVALUE, else 0 */
	Value value;
} PartitionBound;

typedef struct PartitionNode PartitionNode;

/* A partition: either partitioned in turn, or a leaf known by its number. */
typedef struct PartitionChild
{
	const PartitionNode *node; /* NULL for a leaf */
	int leaf;
} PartitionChild;

/*
 * One partitioned table.  indexes, null_index and default_index hold indexes
 * into children, or -1 for none.
 */
struct PartitionNode
{
	char strategy; /* l, r or h */
	int nkeys;
	const PartitionKey *keys;

	/* List and range: nbounds sorted bounds of nkeys each.  Hash has none. */
	int nbounds;
	const PartitionBound *bounds;

	const PartitionChild *children;
	int nchildren;

	/*
	 * List: one for each bound.  Range: one for the keys below each bound, and
	 * one more.  Hash: one for each remainder of the greatest modulus.
	 */
	int nindexes;
	const int *indexes;
	int null_index;
	int default_index;
};

/* Put a list's bounds, and their indexes, in the order that we compare in. */
extern void route_sort_list(KeyType type, PartitionBound *bounds, int *indexes,
							int nbounds);

/*
 * Return the leaf for a tuple in the root's layout, or -1 if none takes it.
 * At each level, this must agree with the server's get_partition_for_tuple().
 */
extern int route_tuple(const PartitionNode *root, const Layout *layout,
					   Tuple tuple);

/* Shards that each take a range of the hashes of one column. */
typedef struct HashRanges
{
	PartitionKey key;
	int count;
	int32_t *lows; /* ascending, from INT32_MIN */
} HashRanges;

/*
 * Return the number of a tuple's range, or -1 if its key is null.  This must
 * agree with Citus's FindShardInterval().
 */
extern int route_by_hash_ranges(const HashRanges *ranges, const Layout *layout,
								Tuple tuple);

#endif
