/*
 * newrows.c
 *	  Visit the rows that a closed load has written to one target.
 */
#include "postgres.h"

#include "helper/finish/newrows.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

void
newrows_visit(Relation rel, const LoadTarget *target, RowVisitor visit,
			  void *arg)
{
	MemoryContext per_row = AllocSetContextCreate(
		CurrentMemoryContext, "pg_bulkfill row", ALLOCSET_DEFAULT_SIZES);
	TupleTableSlot *slot = table_slot_create(rel, NULL);

	/* The new blocks hold nothing but the load's rows. */
	TableScanDesc scan =
		table_beginscan_strat(rel, SnapshotAny, 0, NULL, true, false);

	heap_setscanlimits(scan, target->first_block, target->nreserved);
	while (table_scan_getnextslot(scan, ForwardScanDirection, slot))
	{
		MemoryContext old = MemoryContextSwitchTo(per_row);

		CHECK_FOR_INTERRUPTS();
		visit(slot, arg);
		MemoryContextSwitchTo(old);
		MemoryContextReset(per_row);
	}
	table_endscan(scan);
	ExecDropSingleTupleTableSlot(slot);
	MemoryContextDelete(per_row);
}
