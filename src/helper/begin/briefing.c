/*
 * briefing.c
 *	  Tell the writers how to route and check rows, and to evaluate defaults.
 *
 * The add_ functions return false if they meet something that only the leader
 * can evaluate.  The writers then screen no rows at all.
 */
#include "postgres.h"

#include "helper/begin/briefing.h"

#include "access/table.h"
#include "catalog/partition.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "partitioning/partbounds.h"
#include "partitioning/partdesc.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"

#include "helper/rules/exprs.h"
#include "helper/rules/generated.h"
#include "helper/rules/portable.h"

/* Make a Var for one of a table's columns. */
static Var *
make_column(Relation rel, AttrNumber attnum)
{
	Form_pg_attribute att = TupleDescAttr(RelationGetDescr(rel), attnum - 1);

	return makeVar(1, attnum, att->atttypid, att->atttypmod, att->attcollation,
				   0);
}

/* Make the test that a value is not null, even if it is a row of nulls. */
static Node *
make_not_null(Var *column)
{
	NullTest *test = makeNode(NullTest);

	test->arg = (Expr *) column;
	test->nulltesttype = IS_NOT_NULL;
	test->location = -1;
	return (Node *) test;
}

/* Have expressions on a partition's columns refer to the root's. */
static List *
map_to_root(List *exprs, Relation root, Relation rel)
{
	return rel == root ? exprs : map_partition_varattnos(exprs, 1, root, rel);
}

/* Copy a domain's check, with a column's Var in the place of VALUE. */
static Node *
put_column_for_value(Node *node, void *column)
{
	const CoerceToDomainValue *value = (CoerceToDomainValue *) node;

	if (node == NULL || !IsA(node, CoerceToDomainValue))
		return expression_tree_mutator(node, put_column_for_value, column);
	return (Node *) makeRelabelType(column, value->typeId, value->typeMod,
									value->collation, COERCE_IMPLICIT_CAST);
}

/*
 * List the constraints of a column's domain, as checks on a row.  Returns NIL
 * unless they are all that its base type's input function leaves undone.
 */
static List *
list_domain_checks(Var *column)
{
	List *checks = NIL;
	ListCell *cell;

	if (get_typtype(column->vartype) != TYPTYPE_DOMAIN ||
		exprs_domain_checks(getBaseType(column->vartype)) != NIL)
		return NIL;
	foreach (cell, exprs_domain_constraints(column->vartype))
	{
		Node *check =
			(Node *) ((DomainConstraintState *) lfirst(cell))->check_expr;

		checks =
			lappend(checks, check != NULL ? put_column_for_value(check, column)
										  : make_not_null(column));
	}
	return portable_plan(&checks) ? checks : NIL;
}

/*
 * Add BRIEFING_CHECKS: the partition constraint of a root without siblings, and
 * the domains of the given columns.  Those that can be are noted in *domains.
 */
static bool
add_common_checks(List **briefing, const Load *load, Relation root,
				  const Bitmapset *given, Bitmapset **domains)
{
	List *checks = load->siblings == NIL ? RelationGetPartitionQual(root) : NIL;

	if (!portable_plan(&checks))
		return false;
	for (AttrNumber attnum = 1; attnum <= RelationGetNumberOfAttributes(root);
		 attnum++)
	{
		List *own = bms_is_member(attnum, given)
						? list_domain_checks(make_column(root, attnum))
						: NIL;

		if (own != NIL)
			*domains = bms_add_member(*domains, attnum);
		checks = list_concat(checks, own);
	}
	*briefing = lappend(*briefing, checks);
	return true;
}

/* List what ExecConstraints() evaluates for a leaf. */
static List *
list_checks(Relation rel)
{
	TupleDesc desc = RelationGetDescr(rel);
	List *checks = NIL;

	for (int i = 0; desc->constr != NULL && i < desc->constr->num_check; i++)
		if (compat_check_is_enforced(&desc->constr->check[i]))
			checks =
				lappend(checks, stringToNode(desc->constr->check[i].ccbin));
	for (int i = 0; i < desc->natts; i++)
		if (TupleDescAttr(desc, i)->attgenerated ==
				ATTRIBUTE_GENERATED_VIRTUAL &&
			TupleDescAttr(desc, i)->attnotnull)
			checks = lappend(checks, make_not_null(make_column(rel, i + 1)));
	return (List *) expand_generated_columns_in_expr((Node *) checks, rel, 1);
}

/*
 * Make a leaf's rule set, which is not planned yet.  "bounded" adds its
 * partition constraint.
 */
static List *
make_rules(Relation root, const List *stored, Oid relid, bool bounded)
{
	Relation rel = table_open(relid, NoLock);
	List *checks = list_concat(list_checks(rel),
							   bounded ? RelationGetPartitionQual(rel) : NIL);
	List *generated = NIL;
	List *rules;
	ListCell *cell;

	foreach (cell, stored)
		generated = lappend(
			generated,
			build_column_default(
				rel, generated_find_column(root, lfirst_int(cell), rel)));
	rules = list_make2(map_to_root(generated, root, rel),
					   map_to_root(checks, root, rel));
	table_close(rel, NoLock);
	return rules;
}

/* Make that of a foreign partition, whose own server generates and checks. */
static List *
make_foreign_rules(Relation root, const List *stored)
{
	List *nulls = NIL;
	ListCell *cell;

	foreach (cell, stored)
	{
		const Var *column = make_column(root, lfirst_int(cell));

		nulls = lappend(nulls, makeNullConst(column->vartype, column->vartypmod,
											 column->varcollid));
	}
	return list_make2(nulls, NIL);
}

/*
 * Add the places from BRIEFING_GENERATED to BRIEFING_LEAF_OIDS.  A leaf shares
 * the rule set of the one before if it can, as most do.
 */
static bool
add_leaves(List **briefing, const Load *load, Relation root)
{
	List *stored = generated_list_stored(root);
	bool bounded = load->siblings != NIL && load_names_partition(load);
	List *previous = NIL;
	List *sets = NIL;
	List *numbers = NIL;
	List *oids = NIL;

	for (int i = 0; i < load->nleaves + list_length(load->foreign); i++)
	{
		bool is_local = i < load->nleaves;
		Oid relid = is_local ? load->targets[i].relid
							 : list_nth_oid(load->foreign, i - load->nleaves);
		List *rules = is_local ? make_rules(root, stored, relid, bounded)
							   : make_foreign_rules(root, stored);
		List *generated = list_nth(rules, RULES_GENERATED);
		List *checks = list_nth(rules, RULES_CHECKS);

		if (!equal(rules, previous))
		{
			if (!portable_plan(&generated) || !portable_plan(&checks))
				return false;
			sets = lappend(sets, list_make2(generated, checks));
		}
		previous = rules;
		numbers = lappend_int(numbers, list_length(sets) - 1);
		oids = lappend_oid(oids, relid);
	}
	*briefing = list_concat(*briefing, list_make4(stored, sets, numbers, oids));
	return true;
}

/* Add the places from ROUTES_KEYS to ROUTES_COLLATIONS. */
static bool
add_keys(List **routes, Relation root, Relation rel)
{
	PartitionKey key = RelationGetPartitionKey(rel);
	List *exprs = NIL;
	List *functions = NIL;
	List *collations = NIL;
	int nexprs = 0;

	for (int i = 0; i < key->partnatts; i++)
	{
		if (!exprs_is_compiled(key->partsupfunc[i].fn_oid))
			return false;
		exprs = lappend(
			exprs, key->partattrs[i] != 0
					   ? make_column(rel, key->partattrs[i])
					   : copyObjectImpl(list_nth(key->partexprs, nexprs++)));
		functions = lappend_oid(functions, key->partsupfunc[i].fn_oid);
		collations = lappend_oid(collations, key->partcollation[i]);
	}
	exprs = map_to_root(exprs, root, rel);
	if (!portable_plan(&exprs))
		return false;
	*routes = list_concat(*routes, list_make3(exprs, functions, collations));
	return true;
}

/* List bound number i of a list or range partitioning, by key. */
static List *
list_bound(PartitionKey key, PartitionBoundInfo bounds, int i)
{
	List *values = NIL;

	for (int k = 0; k < key->partnatts; k++)
		if (bounds->kind != NULL &&
			bounds->kind[i][k] != PARTITION_RANGE_DATUM_VALUE)
			values = lappend(values, makeInteger(bounds->kind[i][k]));
		else
			values =
				lappend(values, copyObjectImpl(makeConst(
									key->parttypid[k], -1, InvalidOid,
									key->parttyplen[k], bounds->datums[i][k],
									false, key->parttypbyval[k])));
	return values;
}

/* Add ROUTES_BOUNDS and ROUTES_INDEXES. */
static void
add_bounds(List **routes, PartitionKey key, PartitionBoundInfo bounds)
{
	List *all = NIL;
	List *indexes = NIL;

	for (int i = 0;
		 key->strategy != PARTITION_STRATEGY_HASH && i < bounds->ndatums; i++)
		all = lappend(all, list_bound(key, bounds, i));
	for (int i = 0; i < bounds->nindexes; i++)
		indexes = lappend_int(indexes, bounds->indexes[i]);
	*routes = list_concat(*routes, list_make2(all, indexes));
}

/* Add the routes of a partitioned table, or NIL if it has no partitions. */
static bool
add_routes(List **out, const Load *load, Relation root, Oid relid)
{
	Relation rel = table_open(relid, NoLock);
	PartitionKey key = RelationGetPartitionKey(rel);
	PartitionDesc partitions = RelationGetPartitionDesc(rel, true);
	PartitionBoundInfo bounds = partitions->boundinfo;
	List *routes = NIL;
	List *children = NIL;
	bool ok = true;

	check_stack_depth();
	if (partitions->nparts > 0)
	{
		routes = list_make1(list_make3_int(key->strategy, bounds->null_index,
										   bounds->default_index));
		ok = add_keys(&routes, root, rel);
		add_bounds(&routes, key, bounds);
		for (int i = 0; ok && i < partitions->nparts; i++)
			if (partitions->is_leaf[i])
				children = lappend(children, makeInteger(load_find_leaf(
												 load, partitions->oids[i])));
			else
				ok = add_routes(&children, load, root, partitions->oids[i]);
		routes = lappend(routes, children);
	}
	*out = lappend(*out, routes);
	table_close(rel, NoLock);
	return ok;
}

/* List all that follows BRIEFING_SCREENS, or return NIL if that is false. */
static List *
list_screening(Load *load, Relation root, const Bitmapset *given)
{
	List *screening = NIL;
	Bitmapset *domains = NULL;
	MemoryContext old;

	if (load->is_distributed ||
		!add_common_checks(&screening, load, root, given, &domains) ||
		!add_leaves(&screening, load, root))
		return NIL;
	if (root->rd_rel->relkind != RELKIND_PARTITIONED_TABLE ||
		load->siblings != NIL)
		screening = lappend(screening, NIL);
	else if (load->nleaves + list_length(load->foreign) == 0 ||
			 !add_routes(&screening, load, root, load->relid))
		return NIL;
	screening = lappend(screening, makeBoolean(load->siblings != NIL));

	load->screens = true;
	old = MemoryContextSwitchTo(TopTransactionContext);
	load->screened_domains = bms_copy(domains);
	MemoryContextSwitchTo(old);
	return screening;
}

/* Choose each default's Drawer, and list BRIEFING_DEFAULTS. */
static List *
list_defaults(Load *load, Relation root)
{
	List *defaults = NIL;

	for (int i = 0; i < RelationGetNumberOfAttributes(root); i++)
	{
		Node *expr = load->defaults[i];

		if (expr != NULL && !exprs_is_constant(expr))
			load->drawers[i] = portable_choose_drawer(&expr);
		defaults =
			lappend(defaults, load->drawers[i] != DRAWER_LEADER ? expr : NULL);
	}
	return defaults;
}

StringInfoData
briefing_write(Load *load, const Bitmapset *given)
{
	Relation root = table_open(load->relid, NoLock);
	List *defaults = list_defaults(load, root);
	List *screening = list_screening(load, root, given);
	const char *text = nodeToString(list_concat(
		list_make2(defaults, makeBoolean(load->screens)), screening));
	StringInfoData annex;

	initStringInfo(&annex);
	(void) shared_append_desc(&annex, RelationGetDescr(root));
	appendBinaryStringInfo(&annex, text, (int) strlen(text) + 1);
	table_close(root, NoLock);
	return annex;
}

List *
briefing_read(void *annex, TupleDesc *desc)
{
	int natts = ((SharedDesc *) annex)->natts;

	*desc = shared_read_desc(annex, natts);
	return stringToNode((char *) annex + shared_desc_size(natts));
}
