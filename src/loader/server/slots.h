/*
 * slots.h
 *	  Open workers' connections, and leave enough for everybody else.
 */
#ifndef BULKFILL_SLOTS_H
#define BULKFILL_SLOTS_H

#include "loader/server/connection.h"

/* How many connections the workers of one table may open. */
typedef struct Slots
{
	const Connection *leader;
	int nusable;
} Slots;

/*
 * Allow half of the connections that ordinary users have left.  Call this
 * outside a transaction.
 */
extern Slots slots_count(Connection *leader);

/*
 * Open the connection of the worker with this index, counting from 0, if there
 * is one to spare.  Any thread may call this.
 */
extern Connection *slots_connect(const Slots *slots, int index, LoadError *err);

#endif
