/*
 * pack.c
 *	  Turn the parts of a load's trees into pages.
 *
 * An index in the wrong order would give wrong answers and no error.  So each
 * entry is compared with the one before by the index's own functions, which
 * also finds the duplicates.
 */
#include "postgres.h"

#include "helper/btree/pack.h"

#include "access/nbtree.h"
#include "utils/memutils.h"

#include "helper/btree/level.h"
#include "helper/btree/merge.h"
#include "walgen/fault.h"

/* The longest posting list that _bt_load() makes. */
#define MAX_POSTING_BYTES (MAXALIGN_DOWN(BLCKSZ / 10) - sizeof(ItemIdData))

/* The latest entries, which have one key and will be one tuple of a leaf. */
typedef struct Posting
{
	IndexTuple first;
	int ntids;
	ItemPointerData tids[MAX_POSTING_BYTES / sizeof(ItemPointerData)];
} Posting;

/* Has the group room in its posting list for one more TID? */
static bool
has_room(const Posting *group)
{
	return MAXALIGN(IndexTupleSize(group->first) +
					(group->ntids + 1) * sizeof(ItemPointerData)) <=
		   MAX_POSTING_BYTES;
}

static void
start_group(Posting *group, IndexTuple tuple)
{
	runs_copy_tuple(group->first, tuple);
	group->tids[0] = tuple->t_tid;
	group->ntids = 1;
}

/* Add the group's tuple to the leaves. */
static void
end_group(Posting *group, Level *leaves)
{
	IndexTuple tuple =
		group->ntids > 1
			? _bt_form_posting(group->first, group->tids, group->ntids)
			: group->first;

	level_add(leaves, tuple);
	if (tuple != group->first)
		pfree(tuple);
}

/* Give a tree up because our sorting and its own functions disagree. */
static bool
report_disorder(Tree *tree)
{
	if (tree_end(tree, TREE_GIVEN_UP))
		ereport(WARNING,
				errmsg("the keys of the index with OID %u were not sorted as "
					   "it compares them, so the server will build it",
					   tree->index));
	return false;
}

/*
 * May an entry follow one with an equal key?  If not, end the tree.  Whether a
 * deferrable key is enforced is for its trigger to say.
 */
static bool
allow_equal(const Packing *packing, Posting *group, IndexTuple tuple)
{
	Tree *tree = packing->tree;

	if (ItemPointerCompare(&group->tids[group->ntids - 1], &tuple->t_tid) >= 0)
		return report_disorder(tree);
	if (!tree->unique ||
		(tree->nulls_distinct && order_has_null(packing->order, tuple)))
		return true;
	if (tree->deferrable)
		(void) tree_end(tree, TREE_GIVEN_UP);
	else if (tree_end(tree, TREE_HAS_DUPLICATE))
	{
		tree->duplicate = tuple->t_tid;
		pg_atomic_write_u32(&tree_get_forest(packing->shared)->doomed, 1);
	}
	return false;
}

/*
 * Add all of a merge's entries to the leaves, and count them.  Returns false if
 * the tree has ended instead.
 */
static bool
fill_leaves(const Packing *packing, Merge *merge, KeyRange range, Level *leaves)
{
	Tree *tree = packing->tree;
	Posting group = {.first = palloc(MAX_ENTRY_BYTES)};
	IndexTuple tuple = merge_next(merge);
	uint64 count = 1;
	int nequal;

	if (tuple == NULL ||
		(range.lower != NULL &&
		 order_judge(packing->order, range.lower, tuple, &nequal) > 0))
		return report_disorder(tree);
	for (start_group(&group, tuple); (tuple = merge_next(merge)) != NULL;
		 count++)
	{
		int result = order_judge(packing->order, group.first, tuple, &nequal);

		if (result > 0)
			return report_disorder(tree);
		if ((result == 0 && !allow_equal(packing, &group, tuple)) ||
			!tree_is_growing(tree))
			return false;
		if (result == 0 && tree->deduplicates && has_room(&group))
			group.tids[group.ntids++] = tuple->t_tid;
		else
		{
			end_group(&group, leaves);
			start_group(&group, tuple);
		}
	}
	if (range.upper != NULL &&
		order_judge(packing->order, group.first, range.upper, &nequal) >= 0)
		return report_disorder(tree);
	end_group(&group, leaves);
	pg_atomic_fetch_add_u64(&tree->nentries, (int64) count);
	return true;
}

/* Return one of the Division's Boundaries, or NULL for -1. */
static Boundary *
get_boundary(Division *division, int number)
{
	return number < 0 ? NULL
					  : &DIVISION_ARRAY(division, Boundary, boundaries)[number];
}

/* Pack the leaves of one part.  Returns false if the tree has ended instead. */
static bool
pack_leaves(const Packing *packing, Division *division, Part *part)
{
	const Tree *tree = packing->tree;
	Boundary *lower = get_boundary(division, part->lower);
	Boundary *upper = get_boundary(division, part->upper);
	KeyRange range = {lower != NULL ? &lower->first_key.tuple : NULL,
					  upper != NULL ? &upper->first_key.tuple : NULL};
	Merge *merge = merge_begin(
		packing->shared, packing->order,
		DIVISION_ARRAY(division, Run, runs) + tree->first_run, tree->nruns,
		range, tree_get_forest(packing->shared)->memory / 4);
	Level *leaves = level_begin(packing, 0, lower);
	bool filled = fill_leaves(packing, merge, range, leaves);

	merge_end(merge);
	if (filled)
		part->packed = level_end(leaves, upper);
	else
		level_free(leaves);
	return filled;
}

/* Add a run's downlinks to a level. */
static void
add_downlinks(SharedLoad *shared, const Run *downlinks, Level *level)
{
	RunReader *reader = runreader_open(shared, downlinks, 1);
	IndexTuple tuple;

	while ((tuple = runreader_next(reader)) != NULL)
		level_add(level, tuple);
	runreader_close(reader);
}

/*
 * Complete a tree whose parts are all packed: join their leaves, add levels
 * until one is a single page, and write the metapage that names it the root.
 */
static void
crown(const Packing *packing, Division *division)
{
	Tree *tree = packing->tree;
	Part *parts = DIVISION_ARRAY(division, Part, parts) + tree->first_part;
	int nparts = tree->nparts;
	Part whole;
	uint32 height = 0;
	PGAlignedBlock meta;

	for (int i = 1; i < nparts; i++)
	{
		Boundary *boundary =
			&DIVISION_ARRAY(division, Boundary, boundaries)[parts[i].lower];
		Page last = boundary->last_leaf.data;

		BTPageGetOpaque(last)->btpo_next = parts[i].packed.first_block;
		level_write_page(packing, last, boundary->last_block);
	}
	for (; nparts > 1 || parts->packed.downlinks.ntuples > 1; nparts = 1)
	{
		Level *level = level_begin(packing, ++height, NULL);

		for (int i = 0; i < nparts; i++)
			add_downlinks(packing->shared, &parts[i].packed.downlinks, level);
		whole.packed = level_end(level, NULL);
		parts = &whole;
	}
	_bt_initmetapage(meta.data, parts->packed.first_block, height,
					 tree->all_equal_image);
	level_write_page(packing, meta.data, BTREE_METAPAGE);
	fault_point("crowned");
	(void) tree_end(tree, TREE_BUILT);
}

/* Pack one part, and complete its tree if no other is left. */
static void
pack_part(SharedLoad *shared, Division *division, Part *part)
{
	Forest *forest = tree_get_forest(shared);
	Tree *tree = &forest->trees[part->tree];
	Packing packing = {shared, tree, order_create(forest, tree)};

	if (!tree_is_growing(tree) || !pack_leaves(&packing, division, part))
		return;
	fault_point("packed");
	if (pg_atomic_sub_fetch_u32(&tree->nparts_left, 1) == 0)
		crown(&packing, division);
}

void
pack_parts(SharedLoad *shared)
{
	Forest *forest = tree_get_forest(shared);
	dsm_segment *attached = NULL;
	Division *division =
		forest != NULL && forest->division != DSM_HANDLE_INVALID
			? shared_map(forest->division, &attached)
			: NULL;
	MemoryContext per_part = AllocSetContextCreate(
		CurrentMemoryContext, "pg_bulkfill part", ALLOCSET_DEFAULT_SIZES);
	MemoryContext old = MemoryContextSwitchTo(per_part);
	uint32 number;

	if (division == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the load has no indexes that are ready to be packed"));
	while (pg_atomic_read_u32(&forest->doomed) == 0 &&
		   (number = pg_atomic_fetch_add_u32(&division->next_part, 1)) <
			   (uint32) division->nparts)
	{
		pack_part(shared, division,
				  &DIVISION_ARRAY(division, Part, parts)[number]);
		MemoryContextReset(per_part);
	}
	MemoryContextSwitchTo(old);
	MemoryContextDelete(per_part);
	shared_detach(attached);
}
