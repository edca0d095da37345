/*
 * newrows.h
 *	  Visit the rows that a closed load has written to one target.
 */
#ifndef BULKFILL_NEWROWS_H
#define BULKFILL_NEWROWS_H

#include "executor/tuptable.h"

#include "helper/core/load.h"

typedef void (*RowVisitor)(TupleTableSlot *slot, void *arg);

/*
 * Call "visit" for each row that the load has written to the target.  What the
 * visitor allocates is freed after each row.
 */
extern void newrows_visit(Relation rel, const LoadTarget *target,
						  RowVisitor visit, void *arg);

#endif
