/*
 * order.c
 *	  Put a run's tables in an order that their foreign keys allow.
 *
 * Each table's keys can then be checked as soon as it is loaded, by whichever
 * method, with the result that a check after the last table would have.
 */
#include "loader/tables/order.h"

#include <stdlib.h>

#include "base/vector.h"

/* clang-format off */

#define GIVEN \
	"WITH given AS (SELECT n, relid, " TABLE_ROOT("relid") " AS root " \
	"  FROM pg_catalog.unnest($1::pg_catalog.oid[]) WITH ORDINALITY u (relid, n)) "

/*
 * List the pairs among tables $1, counted from 1, of which the first refers to
 * the second.  A key of any partition counts for its whole tree.
 */
static const char references_sql[] =
	GIVEN "SELECT DISTINCT a.n, b.n FROM pg_catalog.pg_constraint k "
	"JOIN given a ON a.root" EQ TABLE_ROOT("k.conrelid")
	"JOIN given b ON b.root" EQ TABLE_ROOT("k.confrelid")
	"WHERE k.contype" EQ "'f' ORDER BY 1, 2";

/* The same, for pairs of which the first is a partition of the second. */
static const char overlaps_sql[] =
	GIVEN "SELECT a.n, b.n FROM given a, pg_catalog.pg_partition_ancestors(a.relid) p "
	"JOIN given b ON b.relid" EQ "p WHERE a.n OPERATOR(pg_catalog.<>) b.n";

/* clang-format on */

/* A table in Tarjan's search for strongly connected components. */
typedef struct Node
{
	VECTOR(int) parents;
	int visit;	/* when it was reached, from 1; or 0 */
	int lowest; /* the earliest visit on the stack that it leads to */
	bool on_stack;
} Node;

typedef struct Search
{
	const TableLoad *loads;
	Node *nodes;
	int nvisits;
	VECTOR(int) stack;
	VECTOR(TableLoad) sorted;
} Search;

/*
 * Move the component whose first table is "root" from the stack to the result.
 */
static void
emit_component(Search *search, int root)
{
	bool is_circle = search->stack.items[search->stack.count - 1] != root;
	int member;

	do
	{
		TableLoad load =
			search->loads[member = search->stack.items[--search->stack.count]];

		search->nodes[member].on_stack = false;
		load.is_staged = is_circle;
		load.ends_group = is_circle && member == root;
		vector_push(&search->sorted, load);
	} while (member != root);
}

/* Visit a table, and emit all that it refers to before its own component. */
static void
visit(Search *search, int number)
{
	Node *node = &search->nodes[number];

	node->visit = node->lowest = ++search->nvisits;
	node->on_stack = true;
	vector_push(&search->stack, number);
	for (size_t i = 0; i < node->parents.count; i++)
	{
		const Node *parent = &search->nodes[node->parents.items[i]];

		if (parent->visit == 0)
			visit(search, node->parents.items[i]);
		if (parent->on_stack && parent->lowest < node->lowest)
			node->lowest = parent->lowest;
	}
	if (node->lowest == node->visit)
		emit_component(search, number);
}

/* Return the index of a load from a result of one of the queries. */
static int
get_index(const PGresult *pairs, int row, int column)
{
	return (int) strtol(PQgetvalue(pairs, row, column), NULL, 10) - 1;
}

/* Sort the loads by the result of references_sql. */
static void
sort_by_references(TableLoad *loads, int nloads, const PGresult *references)
{
	Search search = {.loads = loads,
					 .nodes = memory_alloc(nloads, sizeof(Node))};

	for (int i = 0; i < PQntuples(references); i++)
		vector_push(&search.nodes[get_index(references, i, 0)].parents,
					get_index(references, i, 1));
	for (int i = 0; i < nloads; i++)
		if (search.nodes[i].visit == 0)
			visit(&search, i);
	for (size_t i = 0; i < search.sorted.count; i++)
		loads[i] = search.sorted.items[i];

	for (int i = 0; i < nloads; i++)
		vector_free(&search.nodes[i].parents);
	vector_free(&search.stack);
	vector_free(&search.sorted);
	free(search.nodes);
}

bool
order_tables(TableLoad *loads, int nloads, LoadError *err)
{
	Connection *leader = loads[0].run->leader;
	PGresult *references = NULL;
	PGresult *overlaps;
	Param oids = TEXT_PARAM(loads[0].run->targets.data);

	overlaps = connection_query(leader, overlaps_sql, 1, &oids, err);
	if (PQntuples(overlaps) > 0)
		error_set(err, "cannot load both %s and its partition %s",
				  loads[get_index(overlaps, 0, 1)].target->name,
				  loads[get_index(overlaps, 0, 0)].target->name);
	else if (overlaps != NULL)
		references = connection_query(leader, references_sql, 1, &oids, err);
	if (references != NULL)
		sort_by_references(loads, nloads, references);
	PQclear(overlaps);
	PQclear(references);
	return references != NULL;
}
