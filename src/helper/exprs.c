/*
 * exprs.c
 *	  The expressions that COPY would evaluate for a table, and their nature.
 */
#include "postgres.h"

#include "helper/exprs.h"

#include "access/htup_details.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/execnodes.h"
#include "nodes/nodeFuncs.h"
#include "rewrite/rewriteHandler.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

/*
 * Volatile ones, by their symbols, in the server, in uuid-ossp and in
 * pgcrypto.
 */
static const char *const harmless_functions[] = {
	"nextval_oid",		"currval_oid",		"lastval",
	"clock_timestamp",	"timeofday",		"drandom",
	"drandom_normal",	"int4random",		"int8random",
	"numeric_random",	"gen_random_uuid",	"uuidv7",
	"uuidv7_interval",	"uuid_generate_v1", "uuid_generate_v1mc",
	"uuid_generate_v4", "pg_random_uuid",	"pg_random_bytes",
};

Node *
exprs_column_default(Relation rel, int attnum)
{
	if (attnum < 1 || attnum > RelationGetNumberOfAttributes(rel) ||
		TupleDescAttr(RelationGetDescr(rel), attnum - 1)->attisdropped)
		return NULL;
	return build_column_default(rel, attnum);
}

static List *
own_domain_checks(Oid domain)
{
	/* The reference stays registered with its memory context. */
	DomainConstraintRef *ref = palloc0(sizeof(DomainConstraintRef));
	List *checks = NIL;
	ListCell *cell;

	InitDomainConstraintRef(domain, ref, CurrentMemoryContext, false);
	foreach (cell, ref->constraints)
	{
		const DomainConstraintState *constraint = lfirst(cell);

		if (constraint->check_expr != NULL)
			checks = lappend(checks, constraint->check_expr);
	}
	return checks;
}

static List *
field_domain_checks(Oid composite)
{
	TupleDesc desc = lookup_rowtype_tupdesc_copy(composite, -1);
	List *checks = NIL;

	for (int i = 0; i < desc->natts; i++)
		checks = list_concat(
			checks, exprs_domain_checks(TupleDescAttr(desc, i)->atttypid));
	return checks;
}

List *
exprs_domain_checks(Oid type)
{
	check_stack_depth();

	/* Built-in types hold no domains.  A dropped column's type is zero. */
	if (type < FirstGenbkiObjectId)
		return NIL;

	switch (get_typtype(type))
	{
		case TYPTYPE_DOMAIN:
			return list_concat(own_domain_checks(type),
							   exprs_domain_checks(getBaseType(type)));
		case TYPTYPE_COMPOSITE:
			return field_domain_checks(type);
		case TYPTYPE_RANGE:
			return exprs_domain_checks(get_range_subtype(type));
		case TYPTYPE_MULTIRANGE:
			return exprs_domain_checks(get_multirange_range(type));
		default:
			return exprs_domain_checks(get_element_type(type));
	}
}

static bool
is_harmless(HeapTuple function)
{
	Form_pg_proc form = (Form_pg_proc) GETSTRUCT(function);
	bool compiled =
		form->prolang == INTERNALlanguageId || form->prolang == ClanguageId;
	char *symbol;
	bool isnull;

	if (form->provolatile == PROVOLATILE_IMMUTABLE)
		return true;
	if (form->provolatile == PROVOLATILE_STABLE)
		return compiled || form->oid < FirstNormalObjectId;

	symbol = TextDatumGetCString(
		SysCacheGetAttr(PROCOID, function, Anum_pg_proc_prosrc, &isnull));
	for (size_t i = 0; compiled && i < lengthof(harmless_functions); i++)
		if (strcmp(symbol, harmless_functions[i]) == 0)
			return true;
	return false;
}

static bool
note_if_table_user(Oid function, void *found)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	bool harmless;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	harmless = is_harmless(tuple);
	ReleaseSysCache(tuple);
	if (!harmless)
		*(Oid *) found = function;
	return !harmless;
}

static bool
find_table_user(Node *node, void *found)
{
	return node != NULL &&
		   (check_functions_in_node(node, note_if_table_user, found) ||
			expression_tree_walker(node, find_table_user, found));
}

Oid
exprs_find_table_user(Node *expr)
{
	Oid found = InvalidOid;

	find_table_user(expr, &found);
	return found;
}
