/*
 * standoff.h
 *	  Break the deadlocks that run through several servers.
 */
#ifndef BULKFILL_STANDOFF_H
#define BULKFILL_STANDOFF_H

#include "loader/server/connection.h"

typedef struct Standoff Standoff;

/*
 * Mark a node's open transaction as part of that of the coordinator's leader.
 */
extern bool standoff_sign(Connection *node, const Connection *leader,
						  LoadError *err);

/*
 * Start watching these connections, of which the first is the coordinator's
 * leader. The array is copied, and the connections must outlive the watch.
 * Returns NULL on failure.
 */
extern Standoff *standoff_start(Connection *const *connections, int count,
								LoadError *err);

/*
 * Stop, and if a statement had to be cancelled, say why in err.  Accepts NULL.
 */
extern void standoff_stop(Standoff *standoff, LoadError *err);

#endif
