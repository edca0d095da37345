/*
 * divide.c
 *	  Divide the trees' keys into parts, which the writers pack side by side.
 */
#include "postgres.h"

#include "helper/btree/divide.h"

#include "access/genam.h"
#include "access/xact.h"
#include "catalog/storage_xlog.h"
#include "common/hashfn.h"
#include "storage/predicate.h"
#include "utils/memutils.h"

#include "helper/btree/order.h"

/* Each part leaves one leaf unfilled, so none is made smaller than this. */
#define MIN_PART_BYTES ((off_t) 1024 * 1024)

/* With more parts than writers, these end at about the same time. */
#define PARTS_PER_WRITER 4

#define SAMPLES_PER_PART 16

/* The arrays of a Division, as they grow. */
typedef struct Draft
{
	SharedLoad *shared;
	StringInfoData boundaries;
	StringInfoData parts;
	StringInfoData runs;
	off_t part_bytes; /* of runs, which a part should have */
} Draft;

/* Order Runs by their trees; for qsort. */
static int
compare_runs(const void *a, const void *b)
{
	return ((const Run *) a)->tree - ((const Run *) b)->tree;
}

/* Order Entries by their keys; for qsort_arg. */
static int
compare_keys(const void *a, const void *b, void *order)
{
	return order_compare_keys(order, a, b);
}

/* List all the writers' runs, tell each tree its own, and size the parts. */
static void
collect_runs(Draft *draft, Forest *forest)
{
	Run *runs;
	int nruns;
	off_t total = 0;

	for (uint32 i = 0; i < pg_atomic_read_u32(&forest->nfiles); i++)
		runs_list(draft->shared, i, &draft->runs);
	runs = (Run *) draft->runs.data;
	nruns = draft->runs.len / (int) sizeof(Run);
	qsort(runs, nruns, sizeof(Run), compare_runs);
	for (int i = nruns - 1; i >= 0; i--)
	{
		if (runs[i].tree < 0 || runs[i].tree >= forest->ntrees)
			elog(ERROR, "run of keys has invalid tree %d", runs[i].tree);
		forest->trees[runs[i].tree].first_run = i;
		forest->trees[runs[i].tree].nruns++;
		total += runs[i].len;
	}
	draft->part_bytes =
		forest->nwriters == 1
			? total + 1
			: Max(total / PARTS_PER_WRITER / forest->nwriters, MIN_PART_BYTES);
}

/*
 * Take entries from "count" of the runs' blocks, and sort them.  The places are
 * spread evenly but not regularly, as runs tend to have one length.
 */
static Entry *
take_samples(SharedLoad *shared, Order *order, const Run *runs, int nruns,
			 int count)
{
	Entry *samples = palloc(count * sizeof(Entry));
	int64 nblocks = run_count_blocks(runs);
	int64 passed = 0;

	for (int i = 1; i < nruns; i++)
		nblocks += run_count_blocks(&runs[i]);
	for (int i = 0; i < count; i++)
	{
		int64 block = (i * nblocks + murmurhash32(i + 1) % nblocks) / count;
		RunReader *reader;

		for (; block >= passed + run_count_blocks(runs); runs++)
			passed += run_count_blocks(runs);
		reader = runreader_open(shared, runs, 1);
		runreader_seek(reader, block - passed);
		samples[i] =
			order_make_entry(order, CopyIndexTuple(runreader_next(reader)));
		runreader_close(reader);
	}
	qsort_arg(samples, count, sizeof(Entry), compare_keys, order);
	return samples;
}

/* Add a Boundary before a key, and return its number. */
static int
add_boundary(Draft *draft, Tree *tree, IndexTuple key)
{
	Boundary *boundary = palloc0(sizeof(Boundary));

	memcpy(boundary->first_key.bytes, key, IndexTupleSize(key));
	boundary->last_block = shared_reserve(draft->shared, &tree->file, 1).first;
	shared_leave(draft->shared);
	appendBinaryStringInfo(&draft->boundaries, (char *) boundary,
						   sizeof(Boundary));
	return draft->boundaries.len / (int) sizeof(Boundary) - 1;
}

/* Add a tree's next part, which ends at this Boundary, or at -1. */
static void
add_part(Draft *draft, Forest *forest, Tree *tree, int upper)
{
	Part part = {
		.tree = (int) (tree - forest->trees), .lower = -1, .upper = upper};

	if (tree->nparts++ > 0)
		part.lower =
			((Part *) (draft->parts.data + draft->parts.len))[-1].upper;
	appendBinaryStringInfo(&draft->parts, (char *) &part, sizeof(part));
}

/*
 * Add all but the last of a tree's parts: of as many as are wanted, or of fewer
 * if it has few distinct keys.  Each holds a sample, so none is empty.
 */
static void
split(Draft *draft, Forest *forest, Tree *tree, int wanted)
{
	Order *order = order_create(forest, tree);
	Entry *samples = take_samples(draft->shared, order,
								  (Run *) draft->runs.data + tree->first_run,
								  tree->nruns, wanted * SAMPLES_PER_PART);

	for (int i = 1; i < wanted; i++)
	{
		const Entry *first = &samples[i * SAMPLES_PER_PART];

		if (order_compare_keys(order, first - SAMPLES_PER_PART, first) < 0)
			add_part(draft, forest, tree,
					 add_boundary(draft, tree, first->tuple));
	}
}

/*
 * Give an index an empty file, with a block for its metapage.  This must do
 * what reindex_index() and index_build() do besides the build itself.
 */
static void
give_new_storage(const Load *load, SharedLoad *shared, Tree *tree)
{
	Relation index = index_open(tree->index, NoLock);

	TransferPredicateLocksToHeapRelation(index);
	RelationSetNewRelfilenumber(index, index->rd_rel->relpersistence);
	if (index->rd_rel->relpersistence == RELPERSISTENCE_UNLOGGED)
	{
		smgrcreate(RelationGetSmgr(index), INIT_FORKNUM, false);
		log_smgrcreate(&compat_relation_locator(index), INIT_FORKNUM);
		index->rd_indam->ambuildempty(index);
	}
	tree->file.storage = policy_choose(index, load->wal_off);
	index_close(index, NoLock);
	(void) shared_reserve(shared, &tree->file, 1);
	shared_leave(shared);
}

/* Divide one tree, or give it up if it has no entries or lacks some. */
static void
divide_tree(const Load *load, Draft *draft, Forest *forest, Tree *tree)
{
	const Run *runs = (Run *) draft->runs.data + tree->first_run;
	uint64 nentries = 0;
	off_t len = 0;

	for (int i = 0; i < tree->nruns; i++)
	{
		nentries += runs[i].ntuples;
		len += runs[i].len;
	}
	if (nentries == 0 ||
		nentries !=
			pg_atomic_read_u64(&draft->shared->targets[tree->target].ntuples))
		(void) tree_end(tree, TREE_GIVEN_UP);
	if (!tree_is_growing(tree))
		return;
	give_new_storage(load, draft->shared, tree);
	tree->first_part = draft->parts.len / (int) sizeof(Part);
	if (len / draft->part_bytes > 1)
		split(draft, forest, tree, (int) (len / draft->part_bytes));
	add_part(draft, forest, tree, -1);
	pg_atomic_write_u32(&tree->nparts_left, tree->nparts);
}

/* Copy an array to the Division's end, and return its offset. */
static Size
append_array(Division *division, Size *end, const StringInfoData *array)
{
	Size start = *end;

	memcpy((char *) division + start, array->data, array->len);
	*end += array->len;
	return start;
}

/* Put the draft in shared memory, which stays until the load is closed. */
static void
publish(Load *load, Forest *forest, const Draft *draft)
{
	Size end = MAXALIGN(sizeof(Division));
	Division *division;

	load->division = dsm_create(
		end + draft->boundaries.len + draft->parts.len + draft->runs.len, 0);
	dsm_pin_mapping(load->division);
	division = dsm_segment_address(load->division);
	division->nparts = draft->parts.len / (int) sizeof(Part);
	pg_atomic_init_u32(&division->next_part, 0);
	division->boundaries = append_array(division, &end, &draft->boundaries);
	division->parts = append_array(division, &end, &draft->parts);
	division->runs = append_array(division, &end, &draft->runs);
	pg_write_barrier();
	forest->division = dsm_segment_handle(load->division);
}

void
divide_forest(Load *load)
{
	Draft draft = {.shared = load_get_shared(load)};
	Forest *forest = tree_get_forest(draft.shared);
	MemoryContext per_tree;
	MemoryContext old;

	/* Rolling back to a savepoint would delete files that writers fill. */
	if (IsSubTransaction() || forest == NULL || load->is_divided)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot divide this load's indexes now"));
	load_check_undisturbed(load);
	load->is_divided = true;

	initStringInfo(&draft.boundaries);
	initStringInfo(&draft.parts);
	initStringInfo(&draft.runs);
	collect_runs(&draft, forest);
	per_tree = AllocSetContextCreate(CurrentMemoryContext, "pg_bulkfill tree",
									 ALLOCSET_DEFAULT_SIZES);
	old = MemoryContextSwitchTo(per_tree);
	for (int i = 0; i < forest->ntrees; i++)
	{
		divide_tree(load, &draft, forest, &forest->trees[i]);
		MemoryContextReset(per_tree);
	}
	MemoryContextSwitchTo(old);
	publish(load, forest, &draft);
	load_accept_own_changes(load);
}
