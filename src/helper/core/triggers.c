/*
 * triggers.c
 *	  Stand in for the executor in firing the server's own constraint triggers.
 */
#include "postgres.h"

#include "helper/core/triggers.h"

bool
trigger_is_enabled(const Trigger *trigger)
{
	bool replica = SessionReplicationRole == SESSION_REPLICATION_ROLE_REPLICA;

	return trigger->tgenabled == TRIGGER_FIRES_ALWAYS ||
		   trigger->tgenabled ==
			   (replica ? TRIGGER_FIRES_ON_REPLICA : TRIGGER_FIRES_ON_ORIGIN);
}

void
trigger_fire(PGFunction function, Trigger *trigger, Relation rel,
			 TupleTableSlot *slot)
{
	LOCAL_FCINFO(fcinfo, 0);
	TriggerData event = {.type = T_TriggerData,
						 .tg_event = TRIGGER_EVENT_INSERT | TRIGGER_EVENT_ROW,
						 .tg_relation = rel,
						 .tg_trigger = trigger,
						 .tg_trigtuple =
							 ExecFetchSlotHeapTuple(slot, false, NULL),
						 .tg_trigslot = slot};

	InitFunctionCallInfoData(*fcinfo, NULL, 0, InvalidOid, (Node *) &event,
							 NULL);
	function(fcinfo);
}
