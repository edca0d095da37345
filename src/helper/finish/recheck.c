/*
 * recheck.c
 *	  Test the rows of a partition that changed before the load had locked it.
 *
 * The client routed and checked them by what it was told at the start.
 */
#include "postgres.h"

#include "helper/finish/recheck.h"

#include "helper/finish/newrows.h"

/* The executor's state for the partition. */
typedef struct Rechecking
{
	EState *estate;
	ResultRelInfo *table;
} Rechecking;

/* Test one row as CopyFrom() would; a RowVisitor. */
static void
recheck_row(TupleTableSlot *slot, void *arg)
{
	const Rechecking *state = arg;

	if (RelationGetDescr(state->table->ri_RelationDesc)->constr != NULL)
		ExecConstraints(state->table, slot, state->estate);
	ExecPartitionCheck(state->table, slot, state->estate, true);
	ResetPerTupleExprContext(state->estate);
}

void
recheck_if_changed(const Load *load, const LoadTarget *target, Relation rel)
{
	Rechecking state;

	if (!target->may_have_changed)
		return;
	state.estate = CreateExecutorState();
	state.table = compat_init_result_relation(state.estate, rel);
	newrows_visit(newrows_of(load, target), rel, recheck_row, &state);
	FreeExecutorState(state.estate);
}
