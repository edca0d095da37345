/*
 * tree.h
 *	  What a load's writers know of the B-trees that they build.
 *
 * An index of new storage is built without reading the table back:
 *
 * 1. Each writer takes the keys from the pages that it stores, and sorts them
 *    into runs in temporary files (gather.c).
 * 2. The leader gives the index a new file, and divides its keys into parts
 *    (divide.c).
 * 3. The writers merge each part's runs, and pack them into leaves.  Whoever
 *    ends an index's last part adds the upper levels (pack.c).
 * 4. The leader makes sure that every row is there, and records the result
 *    (finish/adopt.c).
 *
 * Any step may give an index up.  The server then builds it, as it does those
 * that are not listed here.
 */
#ifndef BULKFILL_TREE_H
#define BULKFILL_TREE_H

#include "access/itup.h"

#include "helper/core/load.h"

/* How an index orders one of its key columns. */
typedef struct KeyColumn
{
	Oid order_function;
	Oid support_function; /* for sorting, or InvalidOid */
	Oid collation;
	bool descending;
	bool nulls_first;
	bool nullable;
} KeyColumn;

typedef enum TreeState
{
	TREE_GROWING,
	TREE_BUILT,
	TREE_GIVEN_UP,
	TREE_HAS_DUPLICATE /* of a key that is unique, and not deferrable */
} TreeState;

/* One index, in shared memory. */
typedef struct Tree
{
	Oid index;
	int target; /* its table's number in the load */
	int natts;
	int nkeys;
	AttrNumber attnums[INDEX_MAX_KEYS];
	KeyColumn keys[INDEX_MAX_KEYS];
	Size table_desc; /* these two are offsets from the start of the Forest */
	Size index_desc;

	bool unique;
	bool nulls_distinct;
	bool deferrable;
	bool all_equal_image;
	bool deduplicates;
	int leaf_free_bytes; /* for the fillfactor */

	pg_atomic_uint32 state;	   /* a TreeState */
	ItemPointerData duplicate; /* with TREE_HAS_DUPLICATE */

	/* These are set when it is divided.  The numbers are in the Division. */
	SharedTarget file;
	int first_run;
	int nruns;
	int first_part;
	int nparts;
	pg_atomic_uint32 nparts_left;
	pg_atomic_uint64 nentries; /* packed so far */
} Tree;

/* All of a load's Trees, by target.  Their tuple descriptors follow them. */
typedef struct Forest
{
	int nwriters;
	Size memory;			 /* each writer's share of maintenance_work_mem */
	pg_atomic_uint32 nfiles; /* temporary ones, which are numbered from 0 */
	dsm_handle division;	 /* DSM_HANDLE_INVALID until there is one */
	pg_atomic_uint32 doomed; /* some tree has a duplicate */
	int ntrees;
	Tree trees[FLEXIBLE_ARRAY_MEMBER];
} Forest;

/*
 * Leader: lock the indexes of new storage, and describe those that so many
 * writers can build.  Returns a Forest to copy to shared memory, which is empty
 * if there are none.
 */
extern StringInfoData tree_describe_all(const Load *load, int nwriters);

/* Leader: set up the locks and counters of a Forest in shared memory. */
extern void tree_plant_all(Forest *forest);

/*
 * Is this a B-tree on plain columns of every row, without an exclusion
 * constraint, and compared by compiled functions?  Then any backend can make
 * and order its entries.
 */
extern bool tree_is_plain(Relation index);

/* Return a load's Forest, or NULL if it has none. */
static inline Forest *
tree_get_forest(SharedLoad *shared)
{
	return shared_get_annex(shared, ANNEX_FOREST);
}

/* Make a TupleDesc of the first attributes of one of a Tree's descriptors. */
static inline TupleDesc
tree_read_desc(Forest *forest, Size offset, int natts)
{
	return shared_read_desc((SharedDesc *) ((char *) forest + offset), natts);
}

static inline bool
tree_is_growing(Tree *tree)
{
	return pg_atomic_read_u32(&tree->state) == TREE_GROWING;
}

/* Give a tree its last state.  Returns false if it has one already. */
static inline bool
tree_end(Tree *tree, TreeState state)
{
	uint32 expected = TREE_GROWING;

	return pg_atomic_compare_exchange_u32(&tree->state, &expected, state);
}

#endif
