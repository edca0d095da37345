/*
 * router.c
 *	  Find a row's partition, without opening any table.
 *
 * The bounds are put back in the server's own form, and searched with its own
 * functions.  The choice must agree with that of get_partition_for_tuple().
 */
#include "postgres.h"

#include "helper/evaluate/router.h"

#include "executor/executor.h"
#include "partitioning/partbounds.h"

#include "helper/begin/briefing.h"

typedef struct Child
{
	int leaf; /* or -1 */
	const Router *router;
} Child;

struct Router
{
	int number; /* among all the Routers */
	List *keys;
	FmgrInfo *functions;
	Oid *collations;
	PartitionBoundInfoData bounds;
	Child *children;
};

/* Fill in bound number i from its list of values. */
static void
read_bound(PartitionBoundInfo bounds, int i, const List *values)
{
	ListCell *cell;

	bounds->datums[i] = palloc0(list_length(values) * sizeof(Datum));
	bounds->kind[i] =
		palloc0(list_length(values) * sizeof(PartitionRangeDatumKind));
	foreach (cell, values)
		if (IsA(lfirst(cell), Const))
			bounds->datums[i][foreach_current_index(cell)] =
				lfirst_node(Const, cell)->constvalue;
		else
			bounds->kind[i][foreach_current_index(cell)] = intVal(lfirst(cell));
}

/* Fill in a zeroed PartitionBoundInfo, as far as a search needs it. */
static void
read_bounds(PartitionBoundInfo bounds, const List *routes)
{
	const List *numbers = list_nth(routes, ROUTES_NUMBERS);
	const List *all = list_nth(routes, ROUTES_BOUNDS);
	const List *indexes = list_nth(routes, ROUTES_INDEXES);

	bounds->strategy = linitial_int(numbers);
	bounds->null_index = lsecond_int(numbers);
	bounds->default_index = lthird_int(numbers);
	bounds->ndatums = list_length(all);
	bounds->datums = palloc(bounds->ndatums * sizeof(Datum *));
	bounds->kind = palloc(bounds->ndatums * sizeof(PartitionRangeDatumKind *));
	for (int i = 0; i < bounds->ndatums; i++)
		read_bound(bounds, i, list_nth(all, i));
	bounds->nindexes = list_length(indexes);
	bounds->indexes = palloc(bounds->nindexes * sizeof(int));
	for (int i = 0; i < bounds->nindexes; i++)
		bounds->indexes[i] = list_nth_int(indexes, i);
}

/* Fill in a Router's keys, and the functions that compare or hash them. */
static void
read_keys(Router *router, const List *routes)
{
	router->keys = list_nth(routes, ROUTES_KEYS);
	router->functions = palloc(list_length(router->keys) * sizeof(FmgrInfo));
	router->collations = palloc(list_length(router->keys) * sizeof(Oid));
	for (int i = 0; i < list_length(router->keys); i++)
	{
		fmgr_info(list_nth_oid(list_nth(routes, ROUTES_FUNCTIONS), i),
				  &router->functions[i]);
		router->collations[i] =
			list_nth_oid(list_nth(routes, ROUTES_COLLATIONS), i);
	}
}

Router *
router_create(const List *routes, int *count)
{
	const List *children;
	Router *router;

	check_stack_depth();
	if (routes == NIL)
		return NULL;
	router = palloc0(sizeof(Router));
	router->number = (*count)++;
	read_keys(router, routes);
	read_bounds(&router->bounds, routes);

	children = list_nth(routes, ROUTES_CHILDREN);
	router->children = palloc(list_length(children) * sizeof(Child));
	for (int i = 0; i < list_length(children); i++)
	{
		Node *child = list_nth(children, i);

		router->children[i] =
			child != NULL && IsA(child, Integer)
				? (Child){intVal(child), NULL}
				: (Child){-1, router_create((List *) child, count)};
	}
	return router;
}

/* Return the index of the child whose own bounds hold the keys, or else -1. */
static int
search_bounds(const Router *router, Datum *values, bool *nulls)
{
	PartitionBoundInfo bounds = (PartitionBoundInfo) &router->bounds;
	int nkeys = list_length(router->keys);
	bool equal = false;
	int place;

	if (bounds->strategy == PARTITION_STRATEGY_HASH)
		return bounds->indexes[compute_partition_hash_value(
								   nkeys, router->functions, router->collations,
								   values, nulls) %
							   bounds->nindexes];
	if (memchr(nulls, true, nkeys) != NULL)
		return bounds->null_index;
	if (bounds->strategy == PARTITION_STRATEGY_RANGE)
		return bounds->indexes[1 + partition_range_datum_bsearch(
									   router->functions, router->collations,
									   bounds, nkeys, values, &equal)];
	place = partition_list_bsearch(router->functions, router->collations,
								   bounds, values[0], &equal);
	return place >= 0 && equal ? bounds->indexes[place] : -1;
}

int
router_find_leaf(const Router *router, ExprContext *econtext, List **states)
{
	Child child = {-1, router};

	while ((router = child.router) != NULL)
	{
		Datum values[PARTITION_MAX_KEYS];
		bool nulls[PARTITION_MAX_KEYS];
		List **keys = &states[router->number];
		int index;

		if (*keys == NIL)
		{
			MemoryContext old =
				MemoryContextSwitchTo(econtext->ecxt_per_query_memory);

			*keys = ExecInitExprList(router->keys, NULL);
			MemoryContextSwitchTo(old);
		}
		for (int i = 0; i < list_length(*keys); i++)
			values[i] = ExecEvalExpr(list_nth(*keys, i), econtext, &nulls[i]);
		if ((index = search_bounds(router, values, nulls)) < 0 &&
			(index = router->bounds.default_index) < 0)
			return -1;
		child = router->children[index];
	}
	return child.leaf;
}
