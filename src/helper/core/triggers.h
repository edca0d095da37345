/*
 * triggers.h
 *	  Stand in for the executor in firing the server's own constraint triggers.
 */
#ifndef BULKFILL_TRIGGERS_H
#define BULKFILL_TRIGGERS_H

#include "commands/trigger.h"

/*
 * Would the trigger fire, under this session's session_replication_role?  This
 * must agree with that part of TriggerEnabled().
 */
extern bool trigger_is_enabled(const Trigger *trigger);

/* Call a built-in AFTER INSERT trigger's function for a row that is stored. */
extern void trigger_fire(PGFunction function, Trigger *trigger, Relation rel,
						 TupleTableSlot *slot);

#endif
