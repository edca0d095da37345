/*
 * eligible.c
 *	  Decide whether a direct load gives the same result as COPY.
 *
 * Each check_ function returns the first obstacle that it finds, or NULL.
 */
#include "postgres.h"

#include "helper/rules/eligible.h"

#include "access/relation.h"
#include "access/tableam.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "partitioning/partdesc.h"
#include "rewrite/rewriteHandler.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "helper/core/triggers.h"
#include "helper/rules/exprs.h"
#include "helper/rules/generated.h"
#include "helper/rules/rerouted.h"

Obstacle *
obstacle_make(Relation rel, const char *predicate, const char *hint)
{
	Obstacle *obstacle = palloc(sizeof(Obstacle));

	obstacle->reason =
		psprintf("\"%s\" %s", RelationGetRelationName(rel), predicate);
	obstacle->hint = hint;
	return obstacle;
}

/*
 * Accept only a heap table or a partitioned table.  Of temporary tables, accept
 * only a root that this transaction has made, such as a merge's staging table.
 */
static Obstacle *
check_kind(Relation rel, bool is_root)
{
	switch (rel->rd_rel->relkind)
	{
		case RELKIND_PARTITIONED_TABLE:
			/* Whether COPY routes rows to it depends on the isolation level. */
			if (RelationGetPartitionDesc(rel, false)->detached_exist)
				return obstacle_make(
					rel, "has a partition that is being detached",
					"Finish that, with DETACH PARTITION ... FINALIZE.");
			return NULL;
		case RELKIND_RELATION:
			break;
		case RELKIND_VIEW:
			return obstacle_make(rel, "is a view", "Load the table behind it.");
		case RELKIND_FOREIGN_TABLE:
			return obstacle_make(rel, "is a foreign table",
								 "Load the table on its own server.");
		default:
			return obstacle_make(rel, "is not a table", NULL);
	}
	if (rel->rd_tableam != GetHeapamTableAmRoutine())
		return obstacle_make(rel, "has another access method than heap", NULL);
	if (rel->rd_rel->relpersistence == RELPERSISTENCE_TEMP &&
		(!is_root || rel->rd_createSubid == InvalidSubTransactionId))
		return obstacle_make(rel, "is temporary", NULL);
	return NULL;
}

/*
 * Would the load have to fire this trigger?  A partition's statement triggers
 * for INSERT do not count, as COPY fires only the root's.  Nor do those of
 * foreign keys and deferrable indexes, which bulkfill.finish checks.
 */
static bool
needs_executor(const Trigger *trigger, bool is_root, bool truncate)
{
	if (!trigger_is_enabled(trigger) ||
		trigger->tgfoid == F_RI_FKEY_CHECK_INS ||
		trigger->tgfoid == F_UNIQUE_KEY_RECHECK)
		return false;
	if (truncate && TRIGGER_FOR_TRUNCATE(trigger->tgtype))
		return true;
	return TRIGGER_FOR_INSERT(trigger->tgtype) &&
		   (is_root || TRIGGER_FOR_ROW(trigger->tgtype));
}

/* Refuse a relation with a trigger that a direct load would not fire. */
static Obstacle *
check_triggers(Relation rel, bool is_root, bool truncate)
{
	for (int i = 0; rel->trigdesc != NULL && i < rel->trigdesc->numtriggers;
		 i++)
	{
		const Trigger *trigger = &rel->trigdesc->triggers[i];

		if (needs_executor(trigger, is_root, truncate))
			return obstacle_make(
				rel, psprintf("has trigger \"%s\"", trigger->tgname),
				"Disable the trigger, if these rows do not need it.");
	}
	return NULL;
}

/*
 * Refuse an expression that could give another result here than under COPY.
 * "expr" is planned, or NULL if planning failed, which is an obstacle too.
 * "what" and "name" say where it is, for the message.
 */
static Obstacle *
check_expression(Relation rel, Node *expr, ExprRole role, const char *what,
				 const char *name)
{
	Witness witness = exprs_find_witness(expr, role);
	const char *hint =
		witness.is_users ? "Mark the function IMMUTABLE, if it is." : NULL;

	if (expr == NULL)
		return obstacle_make(
			rel, psprintf("has an error in %s \"%s\"", what, name), NULL);
	if (!OidIsValid(witness.function))
		return NULL;
	return obstacle_make(
		rel,
		psprintf("calls function \"%s\", which %s, in %s \"%s\"",
				 get_func_name(witness.function), witness.why, what, name),
		role == EXPR_DEFAULT ? "Give that column's values in the file." : hint);
}

/*
 * Refuse a generated column unless the client can fill it in, as the root has
 * it, and judge its expression.
 */
static Obstacle *
check_generated(Relation root, Relation rel, AttrNumber in_root,
				bool can_generate)
{
	AttrNumber attnum = generated_find_column(root, in_root, rel);
	Form_pg_attribute att = TupleDescAttr(RelationGetDescr(rel), attnum - 1);
	const char *name = NameStr(att->attname);

	if (att->attgenerated !=
		TupleDescAttr(RelationGetDescr(root), in_root - 1)->attgenerated)
		return obstacle_make(
			rel,
			psprintf(
				"differs from its parent in whether column \"%s\" is generated",
				name),
			NULL);
	if (!att->attgenerated)
		return NULL;
	if (!can_generate)
		return obstacle_make(rel, psprintf("has generated column \"%s\"", name),
							 "Update the program and the extension.");
	return check_expression(
		rel, exprs_try_to_plan(build_column_default(rel, attnum)), EXPR_CHECK,
		"generated column", name);
}

/* Has a relation any generated column, stored or virtual? */
static bool
has_generated(Relation rel)
{
	for (int i = 0; i < RelationGetNumberOfAttributes(rel); i++)
		if (TupleDescAttr(RelationGetDescr(rel), i)->attgenerated)
			return true;
	return false;
}

/* Judge the generated columns of the root, or of one of its partitions. */
static Obstacle *
check_all_generated(Relation root, Relation rel, bool can_generate)
{
	Obstacle *obstacle = NULL;

	if (!has_generated(root) && !has_generated(rel))
		return NULL;
	for (int i = 0; obstacle == NULL && i < RelationGetNumberOfAttributes(root);
		 i++)
		if (!TupleDescAttr(RelationGetDescr(root), i)->attisdropped)
			obstacle = check_generated(root, rel, i + 1, can_generate);
	return obstacle;
}

/* Judge the expression of each of a relation's CHECK constraints. */
static Obstacle *
check_constraints(Relation rel)
{
	const TupleConstr *constraints = RelationGetDescr(rel)->constr;
	int nchecks = constraints != NULL ? constraints->num_check : 0;
	Obstacle *obstacle = NULL;

	for (int i = 0; obstacle == NULL && i < nchecks; i++)
		obstacle = check_expression(
			rel, exprs_try_to_plan(stringToNode(constraints->check[i].ccbin)),
			EXPR_CHECK, "constraint", constraints->check[i].ccname);
	return obstacle;
}

/*
 * Judge the domain checks of a column's type, and its default if the input may
 * need that ("defaulted").  The default is planned into *planned.
 */
static Obstacle *
check_column(Relation root, int attnum, bool defaulted, Node **planned)
{
	Form_pg_attribute att = TupleDescAttr(RelationGetDescr(root), attnum - 1);
	List *checks = exprs_domain_checks(att->atttypid);
	Node *expr = defaulted && !att->attisdropped
					 ? build_column_default(root, attnum)
					 : NULL;
	Obstacle *obstacle = NULL;

	if (checks != NIL)
		obstacle =
			check_expression(root, (Node *) checks, EXPR_CHECK,
							 "the domain of column", NameStr(att->attname));
	if (obstacle != NULL || expr == NULL)
		return obstacle;

	/* The constant ones are evaluated together, before the first page. */
	*planned = exprs_try_to_plan(expr);
	if (*planned != NULL && exprs_is_constant(*planned))
		return NULL;
	return check_expression(root, *planned, EXPR_DEFAULT,
							"the default of column", NameStr(att->attname));
}

Obstacle *
eligible_judge_member(Relation rel, bool is_root, bool truncate)
{
	Obstacle *obstacle = check_kind(rel, is_root);

	if (obstacle == NULL)
		obstacle = check_triggers(rel, is_root, truncate);
	if (obstacle == NULL)
		obstacle = check_constraints(rel);
	return obstacle;
}

Obstacle *
eligible_find_obstacle(Relation root, List *relids, const Bitmapset *defaulted,
					   bool truncate, bool can_generate, Node **defaults)
{
	const char *extension = rerouted_by(root);
	Obstacle *obstacle = NULL;

	if (extension != NULL)
		return obstacle_make(root, psprintf("is managed by %s", extension),
							 NULL);

	for (int i = 0; obstacle == NULL && i < list_length(relids); i++)
	{
		Relation rel = relation_open(list_nth_oid(relids, i), NoLock);

		obstacle = eligible_judge_member(rel, rel == root, truncate);
		if (obstacle == NULL)
			obstacle = check_all_generated(root, rel, can_generate);
		relation_close(rel, NoLock);
	}
	for (int attnum = 1;
		 obstacle == NULL && attnum <= RelationGetNumberOfAttributes(root);
		 attnum++)
		obstacle = check_column(root, attnum, bms_is_member(attnum, defaulted),
								&defaults[attnum - 1]);
	return obstacle;
}
