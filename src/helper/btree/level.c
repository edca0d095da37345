/*
 * level.c
 *	  Pack sorted tuples into the pages of a B-tree's level, and store them.
 *
 * The pages must be as the server's _bt_buildadd() would make them, and the
 * README of its nbtree folder describes.  Each but the rightmost starts with a
 * high key, which is also the pivot that leads to its right sibling.  A page
 * that is full hands its last tuple on to the next, and so always has room for
 * the high key that is made from that tuple.
 *
 * Pages get their blocks a range at a time, as other writers fill the same
 * file.  A range's last page is held back until its sibling's block is known.
 */
#include "postgres.h"

#include "helper/btree/level.h"

#include "access/nbtree.h"

#include "base/protocol.h"
#include "walgen/range.h"

/* What a pivot grows by if it needs a heap TID. */
#define TID_BYTES ((int) MAXALIGN(sizeof(ItemPointerData)))

struct Level
{
	Packing packing;
	uint32 height;
	int keep_free; /* on each page, for the fillfactor */

	/* Pages that are closed but have no blocks, and then the open one. */
	char *pages;
	int capacity;
	int nclosed;
	Page open;

	PGAlignedBlock *held; /* if is_held, the page before those */
	bool is_held;
	BlockNumber left_block; /* that page's, or P_NONE */
	IndexTuple downlink;	/* the pivot that leads to the page after it */

	RunWriter *downlinks;
	BlockNumber first_block; /* P_NONE until a page has one */
};

static Page
get_page(const Level *level, int number)
{
	return level->pages + (size_t) number * BLCKSZ;
}

static IndexTuple
get_tuple(Page page, OffsetNumber offset)
{
	return (IndexTuple) PageGetItem(page, PageGetItemId(page, offset));
}

/*
 * Add a tuple to a page that has room for it, at an offset or else at the end.
 */
static void
put_tuple(Page page, IndexTuple tuple, OffsetNumber offset)
{
	if (PageAddItem(page, (Item) tuple, IndexTupleSize(tuple), offset, false,
					false) == InvalidOffsetNumber)
		elog(ERROR, "failed to add item to the index page");
}

/* Make the pivot that lies below every key, with another tuple's downlink. */
static IndexTupleData
make_minus_infinity(const IndexTupleData *tuple)
{
	IndexTupleData pivot = {tuple->t_tid, sizeof(IndexTupleData)};

	BTreeTupleSetNAtts(&pivot, 0, false);
	return pivot;
}

/*
 * Make a pivot of a leaf tuple's first columns, with room for a TID if asked.
 */
static IndexTuple
make_pivot(const Level *level, IndexTuple tuple, int natts, bool with_tid)
{
	IndexTuple cut =
		index_truncate_tuple(order_desc(level->packing.order), tuple, natts);

	/* A tuple that loses no column is copied with its posting list. */
	Size len = BTreeTupleIsPosting(cut) ? BTreeTupleGetPostingOffset(cut)
										: IndexTupleSize(cut);
	Size size = MAXALIGN(len) + (with_tid ? TID_BYTES : 0);
	IndexTuple pivot = memcpy(palloc0(size), cut, len);

	pivot->t_info = (pivot->t_info & ~INDEX_SIZE_MASK) | size;
	BTreeTupleSetNAtts(pivot, natts, with_tid);
	pfree(cut);
	return pivot;
}

/*
 * Make the shortest pivot that parts two neighbours among the leaves' tuples.
 * It must agree with that of _bt_truncate().
 */
static IndexTuple
make_separator(const Level *level, IndexTuple left, IndexTuple right)
{
	int nequal;
	IndexTuple pivot;

	if (order_judge(level->packing.order, left, right, &nequal) != 0)
		return make_pivot(level, right, nequal + 1, false);
	pivot = make_pivot(level, right, nequal, true);
	*BTreeTupleGetHeapTID(pivot) = *BTreeTupleGetMaxHeapTID(left);
	return pivot;
}

/* Make the pivot that parts the leaves on the two sides of a Boundary. */
static IndexTuple
make_boundary_pivot(const Level *level, Boundary *boundary)
{
	return make_pivot(level, &boundary->first_key.tuple,
					  level->packing.tree->nkeys, false);
}

/* Start the page after the closed ones. */
static void
open_page(Level *level)
{
	BTPageOpaque opaque;

	level->open = get_page(level, level->nclosed);
	_bt_pageinit(level->open, BLCKSZ);
	opaque = BTPageGetOpaque(level->open);
	opaque->btpo_level = level->height;
	opaque->btpo_flags = level->height == 0 ? BTP_LEAF : 0;
}

/* Add a tuple to the open page.  Above the leaves, the first has no key. */
static void
append_tuple(Level *level, IndexTuple tuple)
{
	IndexTupleData keyless;

	if (level->height > 0 && PageGetMaxOffsetNumber(level->open) == 0)
	{
		keyless = make_minus_infinity(tuple);
		tuple = &keyless;
	}
	put_tuple(level->open, tuple, InvalidOffsetNumber);
}

Level *
level_begin(const Packing *packing, uint32 height, Boundary *lower)
{
	Size memory = tree_get_forest(packing->shared)->memory;
	Level *level = palloc0(sizeof(Level));
	IndexTupleData lowest = make_minus_infinity(&(IndexTupleData){0});

	level->packing = *packing;
	level->height = height;
	level->keep_free = height == 0
						   ? packing->tree->leaf_free_bytes
						   : BLCKSZ * (100 - BTREE_NONLEAF_FILLFACTOR) / 100;
	level->capacity = Min(memory / 4 / BLCKSZ, RANGE_MAX_PAGES);
	level->pages = palloc((level->capacity + 1) * (Size) BLCKSZ);
	level->held = palloc(sizeof(PGAlignedBlock));
	level->left_block = lower != NULL ? lower->last_block : P_NONE;
	level->downlink = lower != NULL ? make_boundary_pivot(level, lower)
									: CopyIndexTuple(&lowest);
	level->downlinks = runwriter_create(packing->shared);
	open_page(level);
	return level;
}

/* Store pages in blocks that have been reserved. */
static void
write_pages(const Packing *packing, char *pages, BlockNumber first, int npages)
{
	shared_enter(packing->shared);
	range_write_new(
		segment_make_run(&packing->tree->file.storage, first, npages), pages);
	shared_leave(packing->shared);
}

void
level_write_page(const Packing *packing, Page page, BlockNumber block)
{
	write_pages(packing, page, block, 1);
}

/*
 * Give the next page its block: link it with the page before, and note its
 * downlink.  It has a high key unless it is the rightmost.
 */
static void
place_page(Level *level, Page page, BlockNumber block, bool is_rightmost)
{
	if (level->is_held)
	{
		BTPageGetOpaque(level->held->data)->btpo_next = block;
		level_write_page(&level->packing, level->held->data, level->left_block);
		level->is_held = false;
	}
	BTPageGetOpaque(page)->btpo_prev = level->left_block;
	BTPageGetOpaque(page)->btpo_next = is_rightmost ? P_NONE : block + 1;
	level->left_block = block;
	if (level->first_block == P_NONE)
		level->first_block = block;

	BTreeTupleSetDownLink(level->downlink, block);
	runwriter_add(level->downlinks, level->downlink);
	pfree(level->downlink);
	level->downlink =
		is_rightmost ? NULL : CopyIndexTuple(get_tuple(page, P_HIKEY));
}

/* Store the closed pages, but hold the last back unless it is the rightmost. */
static void
store_closed_pages(Level *level, bool ends_level)
{
	const Packing *packing = &level->packing;
	int npages = level->nclosed;
	BlockNumber first =
		shared_reserve(packing->shared, &packing->tree->file, npages).first;

	shared_leave(packing->shared);
	for (int i = 0; i < npages; i++)
		place_page(level, get_page(level, i), first + i,
				   ends_level && i == npages - 1);
	if (!ends_level)
	{
		memcpy(level->held, get_page(level, --npages), BLCKSZ);
		level->is_held = true;
	}
	if (npages > 0)
		write_pages(packing, level->pages, first, npages);
	level->nclosed = 0;
}

/* Close the open page, which has two tuples or more, and move its last on. */
static void
turn_page(Level *level)
{
	Page full = level->open;
	PageHeader header = (PageHeader) full;
	OffsetNumber last = PageGetMaxOffsetNumber(full);
	IndexTuple moved = get_tuple(full, last);
	IndexTuple high_key =
		level->height == 0
			? make_separator(level, get_tuple(full, last - 1), moved)
			: CopyIndexTuple(moved);

	level->nclosed++;
	open_page(level);
	append_tuple(level, moved);

	/* The tuple that came last lies next to the free space. */
	header->pd_upper += IndexTupleSize(moved);
	header->pd_lower -= sizeof(ItemIdData);
	put_tuple(full, high_key, P_HIKEY);
	pfree(high_key);
	memset(full + header->pd_lower, 0, header->pd_upper - header->pd_lower);

	if (level->nclosed == level->capacity)
	{
		store_closed_pages(level, false);
		level->open = memcpy(level->pages, level->open, BLCKSZ);
	}
}

/* Return the open page's room for a tuple, besides two line pointers. */
static inline int
get_room(const Level *level)
{
	PageHeader header = (PageHeader) level->open;

	return header->pd_upper - header->pd_lower - 2 * (int) sizeof(ItemIdData);
}

/*
 * Has the open page reached its fillfactor?  A posting list at its end does not
 * count, since it will move on and leave only its key.
 */
static bool
is_filled(const Level *level)
{
	OffsetNumber count = PageGetMaxOffsetNumber(level->open);
	IndexTuple last;
	int room = get_room(level);

	if (count < 2)
		return false;
	last = get_tuple(level->open, count);
	if (BTreeTupleIsPosting(last))
		room += IndexTupleSize(last) - BTreeTupleGetPostingOffset(last);
	return room < level->keep_free;
}

void
level_add(Level *level, IndexTuple tuple)
{
	int needed = (int) IndexTupleSize(tuple) + (level->height == 0) * TID_BYTES;
	int room = get_room(level);

	if (room < needed || (room < level->keep_free && is_filled(level)))
		turn_page(level);
	append_tuple(level, tuple);
}

/* Close a part's last leaf, and leave it in the Boundary that it ends at. */
static void
end_at_boundary(Level *level, Boundary *upper)
{
	IndexTuple high_key = make_boundary_pivot(level, upper);

	if (get_room(level) < (int) IndexTupleSize(high_key))
		turn_page(level);
	put_tuple(level->open, high_key, P_HIKEY);
	if (level->nclosed > 0)
		store_closed_pages(level, false);
	place_page(level, level->open, upper->last_block, false);
	memcpy(upper->last_leaf.data, level->open, BLCKSZ);
}

Packed
level_end(Level *level, Boundary *upper)
{
	Packed packed;

	if (upper != NULL)
		end_at_boundary(level, upper);
	else
	{
		if (level->nclosed++ == 0 && level->left_block == P_NONE)
			BTPageGetOpaque(level->open)->btpo_flags |= BTP_ROOT;
		store_closed_pages(level, true);
	}
	packed =
		(Packed){level->first_block, runwriter_end_run(level->downlinks, -1)};
	level_free(level);
	return packed;
}

void
level_free(Level *level)
{
	runwriter_close(level->downlinks, NULL, 0);
	pfree(level->pages);
}
