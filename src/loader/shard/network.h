/*
 * network.h
 *	  Find the servers of a sharded table, lock it, and start a load on each.
 */
#ifndef BULKFILL_NETWORK_H
#define BULKFILL_NETWORK_H

#include "loader/shard/node.h"
#include "loader/shard/standoff.h"

/* Where one copy of a shard is. */
typedef struct Destination
{
	int node;
	int sibling; /* its place among the node's shards */
} Destination;

/* It must not move once it is assessed. */
typedef struct Network
{
	const Method *direct; /* for each server */
	TableLoad front;	  /* the coordinator's load */
	Connection *side; /* to the coordinator; for Citus, it becomes the guard */
	ShardMap map;
	Node *nodes;
	Claims claims; /* the guard's, and then the nodes' */

	/* These are set by network_prepare. */
	Destination *destinations; /* by shard, and then by copy */
	PGresult *own_leaves; /* the names of the coordinator's own partitions */
	Standoff *standoff;
} Network;

/*
 * Fill in a network for the load's table.  Before any lock is taken, ask the
 * coordinator and the nodes for all their obstacles to the direct method.
 */
extern Verdict network_assess(Network *self, const TableLoad *load,
							  const Method *direct, LoadError *err);

/*
 * In the run's transaction, lock the table, follow any shards that have moved,
 * and start each server's load.  Deadlocks are watched for from here on.
 */
extern Verdict network_prepare(Network *self, LoadError *err);

/* Stop that watch.  If it has broken a deadlock, err is set to say so. */
extern void network_stop_watching(Network *self, LoadError *err);

/* Roll back what has not been handed over, and free the rest. */
extern void network_release(Network *self);

#endif
