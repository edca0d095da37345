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

/* A piece of memory that holds some of one tree's tuples, after this header. */
typedef struct Chunk
{
	struct Chunk *next;
	int64 used; /* bytes, with the header's */
} Chunk;

#define CHUNK_BYTES 4096

/* An index tuple's header with its null bitmap, and the padding at its end. */
#define MAX_HEADER_BYTES \
	(IndexInfoFindDataOffset(INDEX_NULL_MASK) + MAXIMUM_ALIGNOF)

/* What one writer knows of one tree. */
typedef struct Branch
{
	TupleDesc desc; /* NULL until its target has had a page */
	size_t nentries;
	Chunk *first; /* these two are valid if there are entries */
	Chunk *last;
} Branch;

/* And of one target, whose trees are next to each other. */
typedef struct Trunk
{
	int first_tree;
	int ntrees;
	TupleDesc desc; /* cut after the last column that a tree needs */
} Trunk;

typedef struct Gatherer
{
	MemoryContext context;
	Trunk *trunks;
	Branch *branches;

	/* Chunks fill this from its start.  The rest is for sorting one tree. */
	char *memory;
	size_t size;
	size_t used;
	size_t most_entries; /* of any one tree */
} Gatherer;

/* A row of a page, with as many of its columns as the trees need. */
typedef struct Row
{
	ItemPointerData tid;
	Datum values[MaxHeapAttributeNumber];
	bool nulls[MaxHeapAttributeNumber];
} Row;

/* Make a session's Gatherer, in the current context; a MemoMaker. */
static void *
make_gatherer(SharedLoad *shared)
{
	Forest *forest = tree_get_forest(shared);
	Gatherer *gatherer = palloc0(sizeof(Gatherer));

	gatherer->context = CurrentMemoryContext;
	gatherer->trunks = palloc0(shared->ntargets * sizeof(Trunk));
	gatherer->branches = palloc0(forest->ntrees * sizeof(Branch));
	gatherer->memory = palloc(gatherer->size = forest->memory);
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

/*
 * Sort one tree's entries, and add them to the writer's current run.  "entries"
 * has room for twice as many.
 */
static void
write_sorted(Order *order, const Branch *branch, Entry *entries,
			 RunWriter *writer)
{
	size_t count = 0;
	bool sorted = true;

	for (Chunk *chunk = branch->first; chunk != NULL; chunk = chunk->next)
		for (int64 at = sizeof(Chunk); at < chunk->used; count++)
		{
			IndexTuple tuple = (IndexTuple) ((char *) chunk + at);

			entries[count] = order_make_entry(order, tuple);
			sorted = sorted && (count == 0 ||
								order_compare_keys(order, &entries[count - 1],
												   &entries[count]) <= 0);
			at += IndexTupleSize(tuple);
		}
	if (!sorted)
		radix_sort(order, entries, entries + count, count);
	for (size_t i = 0; i < count; i++)
	{
		__builtin_prefetch(entries[Min(i + 16, count - 1)].tuple);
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

	MemoryContextSwitchTo(per_tree);
	for (int i = 0; i < forest->ntrees; i++)
	{
		Branch *branch = &gatherer->branches[i];

		if (branch->nentries > 0 && tree_is_growing(&forest->trees[i]))
		{
			write_sorted(order_create(forest, &forest->trees[i]), branch,
						 (Entry *) (gatherer->memory + gatherer->used), writer);
			runs[nruns++] = runwriter_end_run(writer, i);
			MemoryContextReset(per_tree);
		}
		branch->nentries = 0;
	}
	runwriter_close(writer, runs, nruns);
	gatherer->used = gatherer->most_entries = 0;
	MemoryContextSwitchTo(old);
	MemoryContextDelete(per_spill);
	fault_point("spilled");
}

/* Return the place for a tree's next tuple, and count that as its entry. */
static inline IndexTuple
make_room(SharedLoad *shared, Gatherer *gatherer, Branch *branch, Size len)
{
	Chunk *chunk = branch->last;

	if (gatherer->used + CHUNK_BYTES +
			2 * (gatherer->most_entries + 1) * sizeof(Entry) >
		gatherer->size)
		spill(shared, gatherer);
	if (branch->nentries == 0 || chunk->used + len > CHUNK_BYTES)
	{
		chunk = (Chunk *) (gatherer->memory + gatherer->used);
		*chunk = (Chunk){NULL, sizeof(Chunk)};
		*(branch->nentries == 0 ? &branch->first : &branch->last->next) = chunk;
		branch->last = chunk;
		gatherer->used += CHUNK_BYTES;
	}
	chunk->used += (int64) len;
	branch->nentries++;
	gatherer->most_entries = Max(gatherer->most_entries, branch->nentries);
	return (IndexTuple) ((char *) chunk + chunk->used - len);
}

/*
 * Make the tuple that index_form_tuple() would, in the commonest case: no
 * nulls, and only values that are passed by value or have a one-byte header.
 * Returns false in any other.
 */
static inline bool
form_quickly(TupleDesc desc, const Tree *tree, const Row *row, IndexTuple tuple)
{
	char *bytes = (char *) tuple;
	Size len = sizeof(IndexTupleData);
	unsigned short flags = 0;

	for (int i = 0; i < tree->natts; i++)
	{
		const FormData_pg_attribute *att = TupleDescAttr(desc, i);
		Datum value = row->values[tree->attnums[i] - 1];
		const char *pointer = DatumGetPointer(value);

		memset(bytes + len, 0, MAXIMUM_ALIGNOF);
		if (row->nulls[tree->attnums[i] - 1])
			return false;
		if (att->attbyval)
		{
			len = att_align_nominal(len, att->attalign);
			store_att_byval(bytes + len, value, att->attlen);
			len += att->attlen;
			continue;
		}
		if (att->attlen != -1 || !VARATT_IS_SHORT(pointer) ||
			VARATT_IS_EXTERNAL(pointer))
			return false;
		memcpy(bytes + len, pointer, VARSIZE_SHORT(pointer));
		len += VARSIZE_SHORT(pointer);
		flags = INDEX_VAR_MASK;
	}
	memset(bytes + len, 0, MAXIMUM_ALIGNOF);
	tuple->t_info = MAXALIGN(len) | flags;
	return true;
}

/*
 * Make any other tuple.  Returns NULL if it needs a value out of line, or is
 * so long that the server might refuse to make it.
 */
static IndexTuple
form_slowly(TupleDesc desc, const Tree *tree, const Row *row)
{
	Datum values[INDEX_MAX_KEYS];
	bool nulls[INDEX_MAX_KEYS];

	for (int i = 0; i < tree->natts; i++)
	{
		values[i] = row->values[tree->attnums[i] - 1];
		nulls[i] = row->nulls[tree->attnums[i] - 1];
		if (!nulls[i] && TupleDescAttr(desc, i)->attlen == -1 &&
			VARATT_IS_EXTERNAL(DatumGetPointer(values[i])))
			return NULL;
	}
	return heap_compute_data_size(desc, values, nulls) <
				   INDEX_SIZE_MASK - MAX_HEADER_BYTES
			   ? index_form_tuple(desc, values, nulls)
			   : NULL;
}

/*
 * Add a row's entry for one tree.  Returns false if the entry is too long, or
 * needs a value that is out of line.
 */
static inline bool
add_entry(SharedLoad *shared, Gatherer *gatherer, Branch *branch,
		  const Tree *tree, const Row *row)
{
	PGAlignedBlock quick;
	IndexTuple tuple = (IndexTuple) quick.data;
	Size len;

	if (!form_quickly(branch->desc, tree, row, tuple))
		tuple = form_slowly(branch->desc, tree, row);
	if (tuple == NULL || (len = IndexTupleSize(tuple)) > MAX_ENTRY_BYTES)
		return false;
	tuple->t_tid = row->tid;
	runs_copy_tuple(make_room(shared, gatherer, branch, len), tuple);
	if (tuple != (IndexTuple) quick.data)
		pfree(tuple);
	return true;
}

/* Add the entries of each row on a stamped page. */
static void
gather_page(SharedLoad *shared, Gatherer *gatherer, const Trunk *trunk,
			Page page)
{
	Forest *forest = tree_get_forest(shared);
	OffsetNumber last = PageGetMaxOffsetNumber(page);
	Row row;

	for (OffsetNumber offset = FirstOffsetNumber; offset <= last; offset++)
	{
		ItemId item = PageGetItemId(page, offset);
		HeapTupleData tuple = {.t_len = ItemIdGetLength(item),
							   .t_data =
								   (HeapTupleHeader) PageGetItem(page, item)};

		row.tid = tuple.t_data->t_ctid;
		heap_deform_tuple(&tuple, trunk->desc, row.values, row.nulls);
		for (int i = trunk->first_tree; i < trunk->first_tree + trunk->ntrees;
			 i++)
		{
			Tree *tree = &forest->trees[i];

			if (tree_is_growing(tree) &&
				!add_entry(shared, gatherer, &gatherer->branches[i], tree,
						   &row))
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
	if (gatherer->used > 0)
		spill(shared, gatherer);
	memo_forget(MEMO_KEYS);
}
