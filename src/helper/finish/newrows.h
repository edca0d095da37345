/*
 * newrows.h
 *	  Visit the rows that a closed load has added to one target.
 */
#ifndef BULKFILL_NEWROWS_H
#define BULKFILL_NEWROWS_H

#include "executor/tuptable.h"

#include "helper/core/load.h"

/* Where a target's new rows are, and how they differ from any others. */
typedef struct NewRows
{
	BlockSet blocks;
	uint64 count;
	bool frozen;
	CommandId cid;
} NewRows;

static inline NewRows
newrows_of(const Load *load, const LoadTarget *target)
{
	return (NewRows){target->blocks, target->ntuples + target->ninserted,
					 load->frozen, load->cid};
}

typedef void (*RowVisitor)(TupleTableSlot *slot, void *arg);

/*
 * Call the visitor for each row that a load has added to rel, which is the
 * suspect meanwhile.  What the visitor allocates is freed after each row.
 */
extern void newrows_visit(NewRows rows, Relation rel, RowVisitor visitor,
						  void *arg);

#endif
