/*
 * gather.c
 *	  Take the keys from a writer's pages, and sort them into runs.
 *
 * The entries of all the trees share one stretch of memory, so that whichever
 * partitions the input is busy with can have all of it.  A writer's blocks of
 * one target ascend, so each tree's entries come in the order of their TIDs.
 */
#include "postgres.h"

#include "helper/btree/gather.h"

#include "access/htup_details.h"
#include "utils/memutils.h"

#include "helper/btree/radix.h"
#include "helper/btree/runs.h"
#include "helper/core/memo.h"
#include "walgen/fault.h"

#define FIRST_CAPACITY ((size_t) 64 * 1024)

/* What one writer knows of one tree. */
typedef struct Branch
{
	TupleDesc desc; /* NULL until its target has had a page */
	size_t nentries;
	Entry *entries; /* only while they are sorted */
} Branch;

/* And of one target, whose trees are next to each other. */
typedef struct Trunk
{
	int first_tree;
	int ntrees;
	TupleDesc desc; /* cut after the last column that a tree needs */
} Trunk;

/* This comes before each index tuple in memory. */
typedef struct Tag
{
	int64 tree;
} Tag;

typedef struct Gatherer
{
	MemoryContext context;
	Trunk *trunks;
	Branch *branches;
	char *tuples;
	size_t capacity;
	size_t used;
	size_t nentries;
	size_t most_entries; /* of any one tree */
} Gatherer;

/* Make a session's Gatherer, in the current context; a MemoMaker. */
static void *
make_gatherer(SharedLoad *shared)
{
	Forest *forest = tree_get_forest(shared);
	Gatherer *gatherer = palloc0(sizeof(Gatherer));

	gatherer->context = CurrentMemoryContext;
	gatherer->trunks = palloc0(shared->ntargets * sizeof(Trunk));
	gatherer->branches = palloc0(forest->ntrees * sizeof(Branch));
	gatherer->tuples = palloc(gatherer->capacity = FIRST_CAPACITY);
	for (int i = forest->ntrees - 1; i >= 0; i--)
	{
		Trunk *trunk = &gatherer->trunks[forest->trees[i].target];

		trunk->first_tree = i;
		trunk->ntrees++;
	}
	return gatherer;
}

/* Copy the tuple descriptors of a target and its trees. */
static void
prepare_trunk(Gatherer *gatherer, Forest *forest, Trunk *trunk)
{
	MemoryContext old = MemoryContextSwitchTo(gatherer->context);
	const Tree *trees = &forest->trees[trunk->first_tree];
	int natts = 0;

	for (int i = 0; i < trunk->ntrees; i++)
	{
		gatherer->branches[trunk->first_tree + i].desc =
			tree_read_desc(forest, trees[i].index_desc, trees[i].natts);
		for (int k = 0; k < trees[i].natts; k++)
			natts = Max(natts, trees[i].attnums[k]);
	}
	trunk->desc = tree_read_desc(forest, trees->table_desc, natts);
	MemoryContextSwitchTo(old);
}

/* Give each tree an array of its entries, with their tuples but no prefixes. */
static void
list_entries(Gatherer *gatherer, int ntrees)
{
	Entry *entries = palloc(gatherer->nentries * sizeof(Entry));

	for (int i = 0; i < ntrees; i++)
	{
		Branch *branch = &gatherer->branches[i];

		branch->entries = entries;
		entries += branch->nentries;
		branch->nentries = 0;
	}
	for (size_t at = 0; at < gatherer->used;)
	{
		Tag *tag = (Tag *) (gatherer->tuples + at);
		Branch *branch = &gatherer->branches[tag->tree];
		IndexTuple tuple = (IndexTuple) (tag + 1);

		branch->entries[branch->nentries++].tuple = tuple;
		at += sizeof(Tag) + IndexTupleSize(tuple);
	}
}

/* Sort one tree's entries, and add them to the writer's current run. */
static void
write_sorted(Order *order, Branch *branch, RunWriter *writer)
{
	Entry *entries = branch->entries;
	size_t count = branch->nentries;
	bool sorted = true;

	for (size_t i = 0; i < count; i++)
	{
		entries[i] = order_make_entry(order, entries[i].tuple);
		sorted = sorted && (i == 0 || order_compare_keys(order, &entries[i - 1],
														 &entries[i]) <= 0);
	}
	if (!sorted)
		radix_sort(order, entries, palloc(count * sizeof(Entry)), count);
	for (size_t i = 0; i < count; i++)
	{
		__builtin_prefetch(entries[Min(i + 8, count - 1)].tuple);
		runwriter_add(writer, entries[i].tuple);
	}
}

/* Write a file with a run for each tree that has entries, and forget those. */
static void
spill(SharedLoad *shared, Gatherer *gatherer)
{
	Forest *forest = tree_get_forest(shared);
	MemoryContext per_spill = AllocSetContextCreate(
		CurrentMemoryContext, "pg_bulkfill spill", ALLOCSET_DEFAULT_SIZES);
	MemoryContext per_tree = AllocSetContextCreate(
		per_spill, "pg_bulkfill sort", ALLOCSET_DEFAULT_SIZES);
	MemoryContext old = MemoryContextSwitchTo(per_spill);
	RunWriter *writer = runwriter_create(shared);
	Run *runs = palloc(forest->ntrees * sizeof(Run));
	int nruns = 0;

	list_entries(gatherer, forest->ntrees);
	MemoryContextSwitchTo(per_tree);
	for (int i = 0; i < forest->ntrees; i++)
	{
		Branch *branch = &gatherer->branches[i];

		if (branch->nentries > 0 && tree_is_growing(&forest->trees[i]))
		{
			write_sorted(order_create(forest, &forest->trees[i]), branch,
						 writer);
			runs[nruns++] = runwriter_end_run(writer, i);
			MemoryContextReset(per_tree);
		}
		branch->nentries = 0;
	}
	runwriter_close(writer, runs, nruns);
	gatherer->used = gatherer->nentries = gatherer->most_entries = 0;
	MemoryContextSwitchTo(old);
	MemoryContextDelete(per_spill);
	fault_point("spilled");
}

/* Make room for another tuple, and for what sorting it will take. */
static inline void
make_room(SharedLoad *shared, Gatherer *gatherer, size_t limit)
{
	size_t needed = gatherer->used + sizeof(Tag) + MAX_ENTRY_BYTES;
	size_t nentries = gatherer->nentries + gatherer->most_entries;

	if (needed + nentries * sizeof(Entry) > limit)
		spill(shared, gatherer);
	else if (needed > gatherer->capacity)
	{
		gatherer->capacity = Min(2 * gatherer->capacity, limit);
		gatherer->tuples = repalloc(gatherer->tuples, gatherer->capacity);
	}
}

/*
 * Add a row's entry for one tree, for which there is room.  Returns false if
 * the entry is too long, or needs a value that is out of line.
 */
static bool
add_entry(Gatherer *gatherer, const Tree *tree, int number, ItemPointer tid,
		  const Datum *row, const bool *row_nulls)
{
	Branch *branch = &gatherer->branches[number];
	Tag *tag = (Tag *) (gatherer->tuples + gatherer->used);
	Datum values[INDEX_MAX_KEYS];
	bool nulls[INDEX_MAX_KEYS];
	IndexTuple tuple;
	size_t len;

	for (int i = 0; i < tree->natts; i++)
	{
		values[i] = row[tree->attnums[i] - 1];
		nulls[i] = row_nulls[tree->attnums[i] - 1];
		if (!nulls[i] && TupleDescAttr(branch->desc, i)->attlen == -1 &&
			VARATT_IS_EXTERNAL(DatumGetPointer(values[i])))
			return false;
	}
	tuple = index_form_tuple(branch->desc, values, nulls);
	if ((len = IndexTupleSize(tuple)) > MAX_ENTRY_BYTES)
		return false;
	tuple->t_tid = *tid;
	tag->tree = number;
	memcpy(tag + 1, tuple, len);
	pfree(tuple);

	gatherer->used += sizeof(Tag) + len;
	gatherer->nentries++;
	branch->nentries++;
	gatherer->most_entries = Max(gatherer->most_entries, branch->nentries);
	return true;
}

/* Add the entries of each row on a stamped page. */
static void
gather_page(SharedLoad *shared, Gatherer *gatherer, const Trunk *trunk,
			Page page)
{
	Forest *forest = tree_get_forest(shared);
	OffsetNumber last = PageGetMaxOffsetNumber(page);
	Datum values[MaxHeapAttributeNumber];
	bool nulls[MaxHeapAttributeNumber];

	for (OffsetNumber offset = FirstOffsetNumber; offset <= last; offset++)
	{
		ItemId item = PageGetItemId(page, offset);
		HeapTupleData row = {.t_len = ItemIdGetLength(item),
							 .t_data =
								 (HeapTupleHeader) PageGetItem(page, item)};

		heap_deform_tuple(&row, trunk->desc, values, nulls);
		for (int i = trunk->first_tree; i < trunk->first_tree + trunk->ntrees;
			 i++)
		{
			Tree *tree = &forest->trees[i];

			if (!tree_is_growing(tree))
				continue;
			make_room(shared, gatherer, forest->memory);
			if (!add_entry(gatherer, tree, i, &row.t_data->t_ctid, values,
						   nulls))
				(void) tree_end(tree, TREE_GIVEN_UP);
		}
	}
}

void
gather_pages(SharedLoad *shared, int target, char *pages, int npages)
{
	Forest *forest = tree_get_forest(shared);
	Gatherer *gatherer;
	Trunk *trunk;

	if (forest == NULL)
		return;
	gatherer = memo_get(shared, MEMO_KEYS, make_gatherer);
	trunk = &gatherer->trunks[target];
	if (trunk->ntrees == 0)
		return;
	if (trunk->desc == NULL)
		prepare_trunk(gatherer, forest, trunk);
	for (int i = 0; i < npages; i++)
		gather_page(shared, gatherer, trunk, pages + (size_t) i * BLCKSZ);
}

void
gather_flush(SharedLoad *shared)
{
	Gatherer *gatherer;

	if (tree_get_forest(shared) == NULL)
		return;
	gatherer = memo_get(shared, MEMO_KEYS, make_gatherer);
	if (gatherer->nentries > 0)
		spill(shared, gatherer);
	memo_forget(MEMO_KEYS);
}
