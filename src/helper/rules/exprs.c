/*
 * exprs.c
 *	  Plan and judge the expressions that COPY would evaluate for a table.
 */
#include "postgres.h"

#include "helper/rules/exprs.h"

#include "access/htup_details.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/execnodes.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "helper/core/attempt.h"

/*
 * The symbols of volatile functions, in the server, in uuid-ossp and in
 * pgcrypto, whose results do not depend on what was evaluated before them.
 * Those that read the clock are called in turn, so that their values rise
 * through the input as they do under COPY.
 */
static const struct
{
	const char *symbol;
	Drawer drawer;
} harmless_functions[] = {
	{"clock_timestamp", DRAWER_WRITER_IN_TURN},
	{"timeofday", DRAWER_WRITER_IN_TURN},
	{"uuidv7", DRAWER_WRITER_IN_TURN},
	{"uuidv7_interval", DRAWER_WRITER_IN_TURN},
	{"uuid_generate_v1", DRAWER_WRITER_IN_TURN},
	{"uuid_generate_v1mc", DRAWER_WRITER_IN_TURN},
	{"drandom", DRAWER_WRITER},
	{"drandom_normal", DRAWER_WRITER},
	{"int4random", DRAWER_WRITER},
	{"int8random", DRAWER_WRITER},
	{"numeric_random", DRAWER_WRITER},
	{"pg_random_bytes", DRAWER_WRITER},
	{"gen_random_uuid", DRAWER_CLIENT},
	{"pg_random_uuid", DRAWER_CLIENT},
	{"uuid_generate_v4", DRAWER_CLIENT},
};

/* Replace the expression that arg points to by its planned form; an Attempt. */
static void
plan_in_place(void *arg)
{
	Node **expr = arg;

	*expr = (Node *) expression_planner((Expr *) *expr);
}

Node *
exprs_try_to_plan(Node *expr)
{
	ErrorData *error = attempt_run(plan_in_place, &expr);

	if (error != NULL && attempt_was_interrupted(error))
		ReThrowError(error);
	return error == NULL ? expr : NULL;
}

List *
exprs_domain_constraints(Oid domain)
{
	/* The reference stays registered with its memory context. */
	DomainConstraintRef *ref = palloc0(sizeof(DomainConstraintRef));

	InitDomainConstraintRef(domain, ref, CurrentMemoryContext, false);
	return ref->constraints;
}

/* List a domain's CHECK expressions, with those of the domains it is over. */
static List *
own_domain_checks(Oid domain)
{
	List *checks = NIL;
	ListCell *cell;

	foreach (cell, exprs_domain_constraints(domain))
	{
		const DomainConstraintState *constraint = lfirst(cell);

		if (constraint->check_expr != NULL)
			checks = lappend(checks, constraint->check_expr);
	}
	return checks;
}

/* List the domain checks of all the fields of a composite type. */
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

/* Return the symbol of a function that is compiled, or else NULL. */
static char *
find_symbol(Oid function)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	char *symbol = NULL;
	Oid language;
	bool isnull;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	language = ((Form_pg_proc) GETSTRUCT(tuple))->prolang;
	if (language == INTERNALlanguageId || language == ClanguageId)
		symbol = TextDatumGetCString(
			SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosrc, &isnull));
	ReleaseSysCache(tuple);
	return symbol;
}

bool
exprs_is_compiled(Oid function)
{
	return find_symbol(function) != NULL;
}

Drawer
exprs_find_drawer(Oid function)
{
	const char *symbol = find_symbol(function);

	for (size_t i = 0; symbol != NULL && i < lengthof(harmless_functions); i++)
		if (strcmp(symbol, harmless_functions[i].symbol) == 0)
			return harmless_functions[i].drawer;
	return DRAWER_LEADER;
}

/* Can the function be trusted neither to read tables nor to write them? */
static bool
is_harmless(Oid function)
{
	switch (func_volatile(function))
	{
		case PROVOLATILE_IMMUTABLE:
			return true;
		case PROVOLATILE_STABLE:
			return function < FirstNormalObjectId ||
				   exprs_is_compiled(function);
		default:
			return exprs_find_drawer(function) != DRAWER_LEADER;
	}
}

/*
 * Might this function give different results for different rows of one COPY?
 * Any function that is not built in counts as one that might.
 *
 * COPY calls a user's function for each row unless planning has replaced it,
 * and what such a function says of its volatility is often untrue.
 */
static bool
may_vary(Oid function, void *context)
{
	return function >= FirstGenbkiObjectId ||
		   func_volatile(function) == PROVOLATILE_VOLATILE;
}

/* Walk an expression, and return true if any part may vary from row to row. */
static bool
find_varying(Node *node, void *context)
{
	return node != NULL &&
		   (IsA(node, NextValueExpr) ||
			check_functions_in_node(node, may_vary, context) ||
			expression_tree_walker(node, find_varying, context));
}

bool
exprs_is_constant(Node *expr)
{
	return !find_varying(expr, NULL);
}

/* The state of find_witness's walk. */
typedef struct WitnessSearch
{
	ExprRole role;
	Witness found;
} WitnessSearch;

/*
 * If a call of this function could tell a direct load from COPY, record it and
 * the reason in the WitnessSearch, and return true to end the walk.
 */
static bool
note_if_witness(Oid function, void *arg)
{
	WitnessSearch *search = arg;
	const char *why = NULL;

	if (function == F_STATEMENT_TIMESTAMP)
		why = "can tell one statement from several";
	else if (function == F_NEXTVAL || function == F_CURRVAL ||
			 function == F_LASTVAL)
		why = search->role == EXPR_CHECK ? "depends on the order of the rows"
										 : NULL;
	else if (!is_harmless(function))
		why = "may read tables";

	if (why != NULL)
		search->found =
			(Witness){function, why, function >= FirstNormalObjectId};
	return why != NULL;
}

/* Walk an expression until note_if_witness objects to one of its functions. */
static bool
find_witness(Node *node, void *search)
{
	return node != NULL &&
		   (check_functions_in_node(node, note_if_witness, search) ||
			expression_tree_walker(node, find_witness, search));
}

Witness
exprs_find_witness(Node *expr, ExprRole role)
{
	WitnessSearch search = {.role = role};

	find_witness(expr, &search);
	return search.found;
}
