/*
 * exprs.h
 *	  Plan and judge the expressions that COPY would evaluate for a table.
 */
#ifndef BULKFILL_EXPRS_H
#define BULKFILL_EXPRS_H

#include "nodes/pg_list.h"
#include "utils/relcache.h"

#include "base/protocol.h"

/*
 * Plan an expression as the executor would, or return NULL if that fails.
 *
 * Only a planned expression can be judged: planning fills in the default
 * arguments of functions, and replaces simple functions by their bodies.
 */
extern Node *exprs_try_to_plan(Node *expr);

/* Is this function written in C? */
extern bool exprs_is_compiled(Oid function);

/* Return who, besides the leader, could stand in for a volatile function. */
extern Drawer exprs_find_drawer(Oid function);

/* List the DomainConstraintStates of a domain, and of those that it is over. */
extern List *exprs_domain_constraints(Oid domain);

/* List the planned CHECK expressions of all the domains within a type. */
extern List *exprs_domain_checks(Oid type);

/* Is a planned expression certain to have one value throughout a COPY? */
extern bool exprs_is_constant(Node *expr);

/* What an expression is evaluated for, which decides when that happens. */
typedef enum ExprRole
{
	/* Defaults come in COPY's order, but before their batch is checked. */
	EXPR_DEFAULT,
	EXPR_CHECK
} ExprRole;

/* A call that could tell rows taken in batches from COPY's one statement. */
typedef struct Witness
{
	Oid function;	 /* InvalidOid if there is none */
	const char *why; /* completes "calls function f, which ..." */
	bool is_users;	 /* its owner could declare it IMMUTABLE */
} Witness;

/* Find the first such call in a planned expression, if it has one. */
extern Witness exprs_find_witness(Node *expr, ExprRole role);

#endif
