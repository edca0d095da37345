/*
 * route.c
 *	  Find a tuple's partition, for keys whose order and hash are certain.
 *
 * Pure, so any thread may call it.  The tuple has not been toasted yet, so no
 * key is compressed or out of line.
 */
#include "pagebuild/route/route.h"

#include <stdlib.h>

#include "pagebuild/heap/varlena.h"
#include "pagebuild/route/hash.h"

/* The server's limit on the columns of a partition key. */
#define MAX_KEYS 32

/* Are keys of this type compared and hashed as integers, not as bytes? */
static inline bool
key_is_integer(KeyType type)
{
	return type != KEY_UUID && type != KEY_TEXT;
}

/* Read an integer key of any width, from bytes that may be unaligned. */
static inline int64_t
key_integer(KeyType type, Value value)
{
	int16_t int2;
	int32_t int4;
	int64_t int8;

	switch (type)
	{
		case KEY_BOOL:
			return value.data[0] != 0;
		case KEY_INT2:
			memcpy(&int2, value.data, sizeof(int2));
			return int2;
		case KEY_INT4:
			memcpy(&int4, value.data, sizeof(int4));
			return int4;
		default:
			memcpy(&int8, value.data, sizeof(int8));
			return int8;
	}
}

/* Return a key's bytes without the varlena header, if it has one. */
static inline Value
key_bytes(KeyType type, Value value)
{
	size_t skip = type == KEY_TEXT ? varlena_header_size(value.data) : 0;

	return (Value){value.data + skip, value.len - (int32_t) skip};
}

/* Compare two keys that are not null; the result's sign is as for memcmp. */
static inline int
compare_values(KeyType type, Value left, Value right)
{
	int order;

	if (key_is_integer(type))
	{
		int64_t a = key_integer(type, left);
		int64_t b = key_integer(type, right);

		return (a > b) - (a < b);
	}

	left = key_bytes(type, left);
	right = key_bytes(type, right);
	order = memcmp(left.data, right.data,
				   (size_t) (left.len < right.len ? left.len : right.len));
	return order != 0 ? order : left.len - right.len;
}

/* A list bound and its index, kept together while they are sorted. */
typedef struct ListEntry
{
	KeyType type;
	PartitionBound bound;
	int index;
} ListEntry;

/* Order two ListEntries by their values, for qsort. */
static int
compare_entries(const void *left, const void *right)
{
	const ListEntry *a = left;
	const ListEntry *b = right;

	return compare_values(a->type, a->bound.value, b->bound.value);
}

void
route_sort_list(KeyType type, PartitionBound *bounds, int *indexes, int nbounds)
{
	ListEntry *entries = memory_alloc(nbounds, sizeof(ListEntry));

	for (int i = 0; i < nbounds; i++)
		entries[i] = (ListEntry){type, bounds[i], indexes[i]};
	qsort(entries, nbounds, sizeof(ListEntry), compare_entries);
	for (int i = 0; i < nbounds; i++)
	{
		bounds[i] = entries[i].bound;
		indexes[i] = entries[i].index;
	}
	free(entries);
}

/*
 * Compare bound number index with a row's keys, column by column, as the
 * server's partition_rbound_datum_cmp() does.  The result is negative if the
 * bound sorts first, zero if they are equal, and otherwise positive.
 */
static inline int
compare_bound(const PartitionNode *node, int index, const Value *keys)
{
	const PartitionBound *bound = &node->bounds[(size_t) index * node->nkeys];
	int order = 0;

	for (int i = 0; i < node->nkeys && order == 0; i++)
	{
		order = bound[i].infinite;
		if (order == 0)
			order = compare_values(node->keys[i].type, bound[i].value, keys[i]);
	}
	return order;
}

/* How many bounds are at most the keys?  *exact says whether one is equal. */
static int
count_bounds_up_to(const PartitionNode *node, const Value *keys, bool *exact)
{
	int low = 0;
	int high = node->nbounds;

	*exact = false;
	while (low < high)
	{
		int middle = low + (high - low) / 2;
		int order = compare_bound(node, middle, keys);

		if (order == 0)
		{
			*exact = true;
			return middle + 1;
		}
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/*
 * Find the child whose list or range holds the tuple's keys, or return -1.  A
 * null key belongs to no range, and only to the list that names NULL.
 */
static int
find_by_bounds(const PartitionNode *node, const Layout *layout, Tuple tuple)
{
	Value keys[MAX_KEYS];
	bool exact;
	int count;

	for (int i = 0; i < node->nkeys; i++)
	{
		keys[i] = tuple_get_value(layout, tuple, node->keys[i].column);
		if (keys[i].len == VALUE_NULL)
			return node->strategy == 'l' ? node->null_index : -1;
	}

	count = count_bounds_up_to(node, keys, &exact);
	if (node->strategy == 'r')
		return node->indexes[count];
	return exact ? node->indexes[count - 1] : -1;
}

/* Hash one key that is not null, as its type's operator class does. */
static inline uint64_t
hash_value(KeyType type, Value value)
{
	if (key_is_integer(type))
		return hash_key_integer(key_integer(type, value));
	value = key_bytes(type, value);
	return hash_key_bytes(value.data, (size_t) value.len);
}

/*
 * Find the child that has the remainder of the keys' hash, or return -1.  Null
 * keys are skipped, as in the server's compute_partition_hash_value().
 */
static inline int
find_by_hash(const PartitionNode *node, const Layout *layout, Tuple tuple)
{
	uint64_t modulus = (uint64_t) node->nindexes;
	uint64_t hash = 0;

	for (int i = 0; i < node->nkeys; i++)
	{
		Value value = tuple_get_value(layout, tuple, node->keys[i].column);

		if (value.len != VALUE_NULL)
			hash = hash_add_key(hash, hash_value(node->keys[i].type, value));
	}

	/* The usual modulus is a power of two, and a division is slow. */
	if ((modulus & (modulus - 1)) == 0)
		return node->indexes[hash & (modulus - 1)];
	return node->indexes[hash % modulus];
}

int
route_tuple(const PartitionNode *root, const Layout *layout, Tuple tuple)
{
	const PartitionNode *node = root;

	while (node->nchildren > 0)
	{
		int child = node->strategy == 'h' ? find_by_hash(node, layout, tuple)
										  : find_by_bounds(node, layout, tuple);

		if (child < 0)
			child = node->default_index;
		if (child < 0)
			break;
		if (node->children[child].node == NULL)
			return node->children[child].leaf;
		node = node->children[child].node;
	}
	return -1;
}

int
route_by_hash_ranges(const HashRanges *ranges, const Layout *layout,
					 Tuple tuple)
{
	KeyType type = ranges->key.type;
	Value value = tuple_get_value(layout, tuple, ranges->key.column);
	int low = 0;
	int32_t hash;

	if (value.len == VALUE_NULL)
		return -1;
	value = key_bytes(type, value);
	hash = key_is_integer(type)
			   ? hash_plain_integer(key_integer(type, value))
			   : hash_plain_bytes(value.data, (size_t) value.len);
	for (int left = ranges->count; left > 1; left -= left / 2)
		low += ranges->lows[low + left / 2] <= hash ? left / 2 : 0;
	return low;
}
