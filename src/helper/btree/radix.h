/*
 * radix.h
 *	  Sort a B-tree's entries in memory.
 */
#ifndef BULKFILL_RADIX_H
#define BULKFILL_RADIX_H

#include "helper/btree/order.h"

/*
 * Sort entries that come in the order of their TIDs by key, and then by TID.
 * "spare" has room for as many.
 */
extern void radix_sort(Order *order, Entry *entries, Entry *spare,
					   size_t count);

#endif
