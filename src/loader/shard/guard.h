/*
 * guard.h
 *	  Keep Citus from moving a table's shards, or changing some copies alone.
 *
 * The locks are those of its own COPY.  They must last until every node has
 * committed, which is after the leader has, and may be after the client's
 * death.  So they are held by a branch on the coordinator, the "guard", which
 * is committed last.
 */
#ifndef BULKFILL_GUARD_H
#define BULKFILL_GUARD_H

#include "loader/shard/node.h"

/* Fail on a worker, where those locks would not hold off a move. */
extern bool guard_check_coordinator(Connection *connection, LoadError *err);

/*
 * In the guard's transaction, wait for any move of the table's shards to end,
 * and hold off the next.  The placements may be read once this is done.
 */
extern bool guard_lock_placements(Connection *guard, const Table *table,
								  LoadError *err);

/*
 * Keep UPDATE and DELETE from shards that have several copies, lest they see
 * the load's rows in some only.  This is for each node in order, and then the
 * guard.
 */
extern bool guard_lock_copies(Connection *connection, const ShardMap *map,
							  LoadError *err);

#endif
