/*
 * slots.h
 *	  Open workers' connections, and leave enough for everybody else.
 */
#ifndef BULKFILL_SLOTS_H
#define BULKFILL_SLOTS_H

#include "loader/server/connection.h"

/* How many connections the workers may open.  A zeroed Slots is not counted. */
typedef struct Slots
{
	const Connection *leader;
	int nusable;
	int nkept;
	Connection **kept; /* by worker, between tables; NULL where there is none */
} Slots;

/*
 * Allow half of the connections that ordinary users have left, unless that is
 * done already.  The first call must be outside a transaction.
 */
extern void slots_count(Slots *slots, Connection *leader);

/*
 * From now on, keep the connections of so many workers when they are released.
 */
extern void slots_keep(Slots *slots, int nworkers);

/* Close the connections that are kept, and keep no more. */
extern void slots_close(Slots *slots);

/*
 * Give the worker with this index, counting from 0, a connection, if there is
 * one to spare.  Each worker may call this in its own thread.
 */
extern Connection *slots_connect(const Slots *slots, int index, LoadError *err);

/* Take back a worker's idle connection, to keep it or to close it. */
extern void slots_release(const Slots *slots, int index,
						  Connection *connection);

#endif
