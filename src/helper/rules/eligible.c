/*
 * eligible.c
 *	  Decide whether a direct load gives the same result as COPY.
 *
 * Each check_ function returns the obstacles that it finds, joined, or NULL.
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

/* A line has room for about this many reasons. */
#define MAX_REASONS 6

Obstacle *
obstacle_make(Relation rel, const char *predicate, const char *hint)
{
	Obstacle *obstacle = palloc(sizeof(Obstacle));

	obstacle->reason =
		psprintf("\"%s\" %s", RelationGetRelationName(rel), predicate);
	obstacle->hint = hint;
	obstacle->predicate = predicate;
	obstacle->count = 1;
	return obstacle;
}

/*
 * Join two texts, unless the first has the second already.  Either may be NULL.
 */
static const char *
join_texts(const char *first, const char *separator, const char *second)
{
	if (first == NULL || second == NULL || strstr(first, second) != NULL)
		return first != NULL ? first : second;
	return psprintf("%s%s%s", first, separator, second);
}

Obstacle *
obstacle_join(Obstacle *first, Obstacle *second)
{
	if (first == NULL || second == NULL)
		return first != NULL ? first : second;
	if (second->count == 1 && strstr(first->reason, second->predicate) != NULL)
		return first;
	if (first->count >= MAX_REASONS)
	{
		first->reason = join_texts(first->reason, "; ", "and there is more");
		return first;
	}
	first->reason = join_texts(first->reason, "; ", second->reason);
	first->hint = join_texts(first->hint, " ", second->hint);
	first->count += second->count;
	return first;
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

/*
 * Add to "found" each of a relation's triggers that a direct load would not
 * fire.
 */
static Obstacle *
check_triggers(Obstacle *found, Relation rel, bool is_root, bool truncate)
{
	for (int i = 0; rel->trigdesc != NULL && i < rel->trigdesc->numtriggers;
		 i++)
	{
		const Trigger *trigger = &rel->trigdesc->triggers[i];

		if (needs_executor(trigger, is_root, truncate))
			found = obstacle_join(
				found,
				obstacle_make(
					rel, psprintf("has trigger \"%s\"", trigger->tgname),
					"Disable the trigger, if these rows do not need it."));
	}
	return found;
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
	for (int i = 0; i < RelationGetNumberOfAttributes(root); i++)
		if (!TupleDescAttr(RelationGetDescr(root), i)->attisdropped)
			obstacle = obstacle_join(
				obstacle, check_generated(root, rel, i + 1, can_generate));
	return obstacle;
}

/* Judge the expression of each of a relation's CHECKs, and add to "found". */
static Obstacle *
check_constraints(Obstacle *found, Relation rel)
{
	const TupleConstr *constraints = RelationGetDescr(rel)->constr;
	int nchecks = constraints != NULL ? constraints->num_check : 0;

	for (int i = 0; i < nchecks; i++)
		found = obstacle_join(
			found,
			check_expression(
				rel,
				exprs_try_to_plan(stringToNode(constraints->check[i].ccbin)),
				EXPR_CHECK, "constraint", constraints->check[i].ccname));
	return found;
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
	if (expr == NULL)
		return obstacle;

	/* The constant ones are evaluated together, before the first page. */
	*planned = exprs_try_to_plan(expr);
	if (*planned != NULL && exprs_is_constant(*planned))
		return obstacle;
	return obstacle_join(obstacle,
						 check_expression(root, *planned, EXPR_DEFAULT,
										  "the default of column",
										  NameStr(att->attname)));
}

Obstacle *
eligible_judge_member(Relation rel, bool is_root, bool truncate)
{
	return check_constraints(
		check_triggers(check_kind(rel, is_root), rel, is_root, truncate), rel);
}

/* Refuse a sibling unless it has the root's columns, in whatever order. */
static Obstacle *
check_sibling(Relation root, Relation rel)
{
	TupleDesc desc = RelationGetDescr(root);
	int surplus = 0;
	bool same = true;

	for (int i = 0; i < RelationGetNumberOfAttributes(rel); i++)
		surplus += !TupleDescAttr(RelationGetDescr(rel), i)->attisdropped;
	for (int i = 0; same && i < desc->natts; i++)
	{
		Form_pg_attribute att = TupleDescAttr(desc, i);
		AttrNumber attnum = generated_find_column(root, i + 1, rel);

		if (att->attisdropped)
			continue;
		surplus--;
		same = attnum > 0 &&
			   TupleDescAttr(RelationGetDescr(rel), attnum - 1)->atttypid ==
				   att->atttypid &&
			   TupleDescAttr(RelationGetDescr(rel), attnum - 1)->atttypmod ==
				   att->atttypmod;
	}
	return same && surplus == 0
			   ? NULL
			   : obstacle_make(rel,
							   psprintf("has other columns than \"%s\"",
										RelationGetRelationName(root)),
							   NULL);
}

/*
 * Judge one of the load's relations, and add to "found".  Where its rows are
 * stored on another server, so are its constraints enforced; only its triggers
 * would fire here.
 */
static Obstacle *
judge_relation(Obstacle *found, const Candidate *candidate, Relation rel)
{
	bool is_named = list_member_oid(candidate->named, RelationGetRelid(rel));
	const char *extension = is_named ? rerouted_by(rel) : NULL;
	Obstacle *misfit = is_named && rel != candidate->root
						   ? check_sibling(candidate->root, rel)
						   : NULL;

	if (candidate->is_distributed)
		return check_triggers(obstacle_join(found, check_kind(rel, is_named)),
							  rel, is_named, false);
	if (extension != NULL)
		return obstacle_join(
			found,
			obstacle_make(rel, psprintf("is managed by %s", extension), NULL));
	if (candidate->forwards && rel->rd_rel->relkind == RELKIND_FOREIGN_TABLE)
		return check_triggers(found, rel, is_named, candidate->truncate);

	found = obstacle_join(found, check_kind(rel, is_named));
	found = check_constraints(
		check_triggers(found, rel, is_named, candidate->truncate), rel);
	return obstacle_join(
		found, misfit != NULL ? misfit
							  : check_all_generated(candidate->root, rel,
													candidate->can_generate));
}

Obstacle *
eligible_find_obstacle(const Candidate *candidate, Node **defaults)
{
	Relation root = candidate->root;
	Obstacle *found = NULL;
	ListCell *cell;

	foreach (cell, candidate->relids)
	{
		Relation rel = relation_open(lfirst_oid(cell), NoLock);

		found = judge_relation(found, candidate, rel);
		relation_close(rel, NoLock);
	}
	for (int attnum = 1; attnum <= RelationGetNumberOfAttributes(root);
		 attnum++)
		found = obstacle_join(
			found, check_column(root, attnum,
								bms_is_member(attnum, candidate->defaulted),
								&defaults[attnum - 1]));
	return found;
}
