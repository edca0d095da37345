/*
 * gather.h
 *	  Take the keys from a writer's pages, and sort them into runs.
 */
#ifndef BULKFILL_GATHER_H
#define BULKFILL_GATHER_H

#include "helper/core/shared.h"

/*
 * Take the entries for a target's trees from pages that have just been stored
 * in it.  They stay in this session's memory, from one transaction to the next,
 * until that is full or gather_flush is called.
 */
extern void gather_pages(SharedLoad *shared, int target, char *pages,
						 int npages);

/* Sort and write out the entries that this session still has. */
extern void gather_flush(SharedLoad *shared);

#endif
