/*
 * level.h
 *	  Pack sorted tuples into the pages of a B-tree's level, and store them.
 */
#ifndef BULKFILL_LEVEL_H
#define BULKFILL_LEVEL_H

#include "helper/btree/divide.h"
#include "helper/btree/order.h"

/* The tree for which a writer packs pages. */
typedef struct Packing
{
	SharedLoad *shared;
	Tree *tree;
	Order *order;
} Packing;

typedef struct Level Level;

/*
 * Start on the leaves, which have height 0, or on a level above them.  A part
 * of the leaves that has another to its left gives the Boundary between them.
 */
extern Level *level_begin(const Packing *packing, uint32 height,
						  Boundary *lower);

/* Add a leaf's entry or posting list, or a pivot with its downlink. */
extern void level_add(Level *level, IndexTuple tuple);

/*
 * Store the last pages, of a level that has had a tuple.  If another part lies
 * to the right, the very last is left in their Boundary instead.
 */
extern Packed level_end(Level *level, Boundary *upper);

/* Let go of a level that will not be ended. */
extern void level_free(Level *level);

/* Store a page of the tree in a block that has been reserved. */
extern void level_write_page(const Packing *packing, Page page,
							 BlockNumber block);

#endif
