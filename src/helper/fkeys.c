/*
 * fkeys.c
 *	  Check a target's new rows against its foreign keys.
 *
 * Deferred keys are checked now too, as nothing follows the load but COMMIT.
 */
#include "postgres.h"

#include "helper/fkeys.h"

#include "access/table.h"
#include "commands/trigger.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/syscache.h"

#include "helper/eligible.h"
#include "helper/newrows.h"

/* Call the key's trigger function, which also locks the row referred to. */
static void
check_row(TupleTableSlot *slot, void *arg)
{
	LOCAL_FCINFO(fcinfo, 0);
	TriggerData *event = arg;

	event->tg_trigtuple = ExecFetchSlotHeapTuple(slot, false, NULL);
	event->tg_trigslot = slot;
	InitFunctionCallInfoData(*fcinfo, NULL, 0, InvalidOid, (Node *) event,
							 NULL);
	RI_FKey_check_ins(fcinfo);
}

static bool
has_period(Oid constraint)
{
	HeapTuple tuple = SearchSysCache1(CONSTROID, ObjectIdGetDatum(constraint));
	bool result;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for constraint %u", constraint);
	result =
		compat_constraint_has_period((Form_pg_constraint) GETSTRUCT(tuple));
	ReleaseSysCache(tuple);
	return result;
}

/*
 * Check the whole table with one query; false if the role may not run it.
 *
 * That locks no rows, which only new storage can afford: whoever deletes a row
 * that we refer to must look in our table, and so waits for our commit.
 */
static bool
try_check_by_join(Relation rel, Trigger *trigger)
{
	Relation referenced;
	bool checked;

	if (has_period(trigger->tgconstraint))
		return false;
	referenced = table_open(trigger->tgconstrrelid, RowShareLock);
	checked = RI_Initial_Check(trigger, rel, referenced);
	table_close(referenced, NoLock);
	return checked;
}

void
fkeys_check(const Load *load, const LoadTarget *target, Relation rel)
{
	/* The relcache may rebuild its own copy while queries run. */
	TriggerDesc *triggers = CopyTriggerDesc(rel->trigdesc);

	for (int i = 0; triggers != NULL && i < triggers->numtriggers; i++)
	{
		Trigger *trigger = &triggers->triggers[i];
		TriggerData event = {.type = T_TriggerData,
							 .tg_event =
								 TRIGGER_EVENT_INSERT | TRIGGER_EVENT_ROW,
							 .tg_relation = rel,
							 .tg_trigger = trigger};

		if (trigger->tgfoid != F_RI_FKEY_CHECK_INS ||
			!eligible_trigger_is_enabled(trigger))
			continue;
		if (!load->new_storage || !try_check_by_join(rel, trigger))
			newrows_visit(rel, target, check_row, &event);
	}
}
