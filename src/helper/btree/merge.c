/*
 * merge.c
 *	  Merge one stretch of keys from a tree's sorted runs.
 */
#include "postgres.h"

#include "helper/btree/merge.h"

/* Each run is an open file, and more would only be closed and opened again. */
#define MAX_RUNS 256

/* A run, and its least entry that has not been returned. */
typedef struct Cursor
{
	Entry entry;
	RunReader *reader;
} Cursor;

struct Merge
{
	Order *order;
	Entry upper;  /* its tuple may be NULL */
	bool started; /* so the first cursor's entry has been returned */
	int ncursors;
	Cursor heap[FLEXIBLE_ARRAY_MEMBER]; /* binary, with the least first */
};

/* Read a cursor's next entry; false if the run has ended. */
static inline bool
advance(Order *order, Cursor *cursor)
{
	IndexTuple tuple = runreader_next(cursor->reader);

	if (tuple != NULL)
		cursor->entry = order_make_entry(order, tuple);
	return tuple != NULL;
}

/* Move a cursor to the first key from "lower" on; false if there is none. */
static bool
skip_to(Order *order, Cursor *cursor, const Run *run, IndexTuple lower)
{
	Entry wanted = order_make_entry(order, lower);
	int64 block = 0;

	/* Find the last block that starts below it, or else the first. */
	for (int64 end = run_count_blocks(run); end - block > 1;)
	{
		int64 middle = block + (end - block) / 2;

		runreader_seek(cursor->reader, middle);
		if (advance(order, cursor) &&
			order_compare_keys(order, &cursor->entry, &wanted) < 0)
			block = middle;
		else
			end = middle;
	}
	runreader_seek(cursor->reader, block);
	while (advance(order, cursor))
		if (order_compare_keys(order, &cursor->entry, &wanted) >= 0)
			return true;
	return false;
}

/* Move the cursor at this place in the heap down to where it belongs. */
static inline void
sift_down(Merge *merge, int place)
{
	Cursor *heap = merge->heap;
	Cursor moving = heap[place];

	for (int child; (child = 2 * place + 1) < merge->ncursors; place = child)
	{
		child += child + 1 < merge->ncursors &&
				 order_precedes(merge->order, &heap[child + 1].entry,
								&heap[child].entry);
		if (!order_precedes(merge->order, &heap[child].entry, &moving.entry))
			break;
		heap[place] = heap[child];
	}
	heap[place] = moving;
}

/* Start merging runs for which the memory is enough. */
static Merge *
open_runs(SharedLoad *shared, Order *order, const Run *runs, int nruns,
		  KeyRange range, Size memory)
{
	Merge *merge = palloc0(offsetof(Merge, heap) + nruns * sizeof(Cursor));
	int nblocks = Min(memory / RUN_BLOCK_BYTES / nruns, RUN_BUFFER_BLOCKS);

	merge->order = order;
	if (range.upper != NULL)
		merge->upper = order_make_entry(order, range.upper);
	for (int i = 0; i < nruns; i++)
	{
		Cursor *cursor = &merge->heap[merge->ncursors];

		cursor->reader = runreader_open(shared, &runs[i], nblocks);
		if (range.lower != NULL && runs[i].len > 0
				? skip_to(order, cursor, &runs[i], range.lower)
				: advance(order, cursor))
			merge->ncursors++;
		else
			runreader_close(cursor->reader);
	}
	for (int place = merge->ncursors / 2 - 1; place >= 0; place--)
		sift_down(merge, place);
	return merge;
}

/* Write all of a merge's tuples to a new run, and end the merge. */
static Run
write_merged(SharedLoad *shared, Merge *merge, int tree)
{
	RunWriter *writer = runwriter_create(shared);
	IndexTuple tuple;
	Run run;

	while ((tuple = merge_next(merge)) != NULL)
		runwriter_add(writer, tuple);
	run = runwriter_end_run(writer, tree);
	runwriter_close(writer, NULL, 0);
	merge_end(merge);
	return run;
}

/* Runs wait in a queue, so that the short ones are merged first. */
Merge *
merge_begin(SharedLoad *shared, Order *order, const Run *runs, int nruns,
			KeyRange range, Size memory)
{
	int most = Min(memory / RUN_BLOCK_BYTES, MAX_RUNS);
	Run *queue =
		memcpy(palloc(2 * sizeof(Run) * nruns), runs, sizeof(Run) * nruns);
	int first = 0;
	int end = nruns;

	while (end - first > most)
	{
		int count = Min(most, end - first - most + 1);

		queue[end++] = write_merged(
			shared,
			open_runs(shared, order, queue + first, count, range, memory),
			runs->tree);

		/* Other parts and trees still need the files of the given runs. */
		for (; count > 0; count--, first++)
			if (first >= nruns)
				runs_delete_file(shared, &queue[first]);
	}
	return open_runs(shared, order, queue + first, end - first, range, memory);
}

IndexTuple
merge_next(Merge *merge)
{
	Cursor *least = &merge->heap[0];

	if (merge->started && merge->ncursors > 0)
	{
		if (!advance(merge->order, least))
		{
			runreader_close(least->reader);
			*least = merge->heap[--merge->ncursors];
		}
		sift_down(merge, 0);
	}
	merge->started = true;
	if (merge->ncursors == 0 ||
		(merge->upper.tuple != NULL &&
		 order_compare_keys(merge->order, &least->entry, &merge->upper) >= 0))
		return NULL;
	return least->entry.tuple;
}

void
merge_end(Merge *merge)
{
	for (int i = 0; i < merge->ncursors; i++)
		runreader_close(merge->heap[i].reader);
	pfree(merge);
}
