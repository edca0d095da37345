/*
 * router.h
 *	  Find a row's partition, without opening any table.
 */
#ifndef BULKFILL_ROUTER_H
#define BULKFILL_ROUTER_H

#include "nodes/execnodes.h"

/* One partitioned table, with those below it. */
typedef struct Router Router;

/*
 * Make a Router from a briefing's routes, or return NULL for NIL.  *count is
 * increased by the number of partitioned tables.
 */
extern Router *router_create(const List *routes, int *count);

/*
 * Return the number of the leaf for the context's scan tuple, or -1 if it has
 * none.  "states" has room for that count of lists, which start as NIL, and are
 * filled in the context's per-query memory.
 */
extern int router_find_leaf(const Router *router, ExprContext *econtext,
							List **states);

#endif
