/*
 * vismap.h
 *	  The visibility map of new storage that holds only frozen rows.
 */
#ifndef BULKFILL_VISMAP_H
#define BULKFILL_VISMAP_H

#include "walgen/policy.h"

/* Create the map, with each of the heap's nblocks all-visible and frozen. */
extern void vismap_create(Relation rel, const Storage *storage,
						  BlockNumber nblocks);

#endif
