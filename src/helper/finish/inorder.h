/*
 * inorder.h
 *	  Insert a load's rows into B-trees in key order, several of them at once.
 */
#ifndef BULKFILL_INORDER_H
#define BULKFILL_INORDER_H

#include "helper/core/load.h"

/*
 * If a target's new rows are best inserted into this locked index in key order,
 * add that to a list of chores and return true.
 */
extern bool inorder_add_chore(List **chores, const Load *load,
							  const LoadTarget *target, Oid index);

/* Do all the chores of a list. */
extern void inorder_insert(const Load *load, List *chores);

#endif
