/*
 * newrows.h
 *	  Visit the rows that a closed load has added to one target.
 */
#ifndef BULKFILL_NEWROWS_H
#define BULKFILL_NEWROWS_H

#include "executor/tuptable.h"

#include "helper/core/load.h"

typedef void (*RowVisitor)(TupleTableSlot *slot, void *arg);

/*
 * Call the visitor for each row that the load has added to the target.  What
 * the visitor allocates is freed after each row.
 */
extern void newrows_visit(const Load *load, const LoadTarget *target,
						  Relation rel, RowVisitor visitor, void *arg);

#endif
