/*
 * portable.c
 *	  Find the expressions that a writer can evaluate in the leader's place.
 */
#include "postgres.h"

#include "helper/rules/portable.h"

#include "access/sysattr.h"
#include "catalog/pg_proc.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "helper/core/attempt.h"
#include "helper/rules/exprs.h"

/* Walk an expression, and return true if it takes a value from outside. */
static bool
has_input(Node *node, void *context)
{
	return node != NULL && (IsA(node, Var) || IsA(node, CaseTestExpr) ||
							IsA(node, CoerceToDomainValue) ||
							expression_tree_walker(node, has_input, context));
}

/*
 * Copy an expression, with the values of calls such as now() in their place.
 * Being stable, those are the same for every row of a COPY.
 */
static Node *
fold_stable_calls(Node *node, void *context)
{
	if (node != NULL &&
		(IsA(node, FuncExpr) || IsA(node, OpExpr) ||
		 IsA(node, SQLValueFunction)) &&
		!has_input(node, NULL) && exprs_is_constant(node))
		return (Node *) evaluate_expr((Expr *) node, exprType(node),
									  exprTypmod(node), exprCollation(node));
	return expression_tree_mutator(node, fold_stable_calls, context);
}

/* Plan and fold the expression that arg points to; an Attempt. */
static void
plan_and_fold(void *arg)
{
	Node **expr = arg;

	*expr =
		fold_stable_calls((Node *) expression_planner((Expr *) *expr), NULL);
}

/*
 * Plan and fold an expression, or return false if that fails.  COPY might not
 * have made the call that failed.
 */
static bool
try_to_fold(Node **expr)
{
	ErrorData *error = attempt_run(plan_and_fold, expr);

	if (error != NULL && attempt_was_interrupted(error))
		ReThrowError(error);
	return error == NULL;
}

/* Lower the Drawer that arg points to, to one that can call this function. */
static bool
note_function(Oid function, void *arg)
{
	Drawer *drawer = arg;

	if (func_volatile(function) != PROVOLATILE_IMMUTABLE)
		*drawer = Min(*drawer, exprs_find_drawer(function));
	return false;
}

/* Lower the Drawer that arg points to, to one that can evaluate the node. */
static bool
note_node(Node *node, void *arg)
{
	Drawer *drawer = arg;

	if (node == NULL)
		return false;
	if (IsA(node, NextValueExpr) || IsA(node, SQLValueFunction) ||
		IsA(node, XmlExpr) ||
		(IsA(node, Var) && ((Var *) node)->varattno <= 0 &&
		 ((Var *) node)->varattno != TableOidAttributeNumber))
		*drawer = DRAWER_LEADER;
	if (IsA(node, CoerceToDomain))
		(void) note_node((Node *) exprs_domain_checks(exprType(node)), arg);
	(void) check_functions_in_node(node, note_function, arg);
	return expression_tree_walker(node, note_node, arg);
}

/* Return the Drawer that a folded expression needs, at best a writer. */
static Drawer
find_drawer(Node *expr)
{
	Drawer drawer = DRAWER_WRITER;

	(void) note_node(expr, &drawer);
	return drawer;
}

bool
portable_plan(List **exprs)
{
	return *exprs == NIL || (try_to_fold((Node **) exprs) &&
							 find_drawer((Node *) *exprs) == DRAWER_WRITER);
}

Drawer
portable_choose_drawer(Node **expr)
{
	/* As for COPY, this refuses a role that may not call the functions. */
	(void) ExecInitExpr((Expr *) *expr, NULL);

	if (IsA(*expr, FuncExpr) &&
		exprs_find_drawer(((FuncExpr *) *expr)->funcid) == DRAWER_CLIENT)
		return DRAWER_CLIENT;
	return try_to_fold(expr) ? find_drawer(*expr) : DRAWER_LEADER;
}
