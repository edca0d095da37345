/*
 * node.h
 *	  One server's part in a sharded load: a direct load of all its shards.
 */
#ifndef BULKFILL_NODE_H
#define BULKFILL_NODE_H

#include "loader/commit/room.h"
#include "loader/shard/shardmap.h"
#include "loader/shard/translation.h"

/* It must not move once it is reached. */
typedef struct Node
{
	const Placement *placements;
	int nplacements;
	Buffer title;		/* its address, for messages */
	const char **names; /* of the placements */
	Buffer settings; /* SQL for those of the coordinator's own sessions there */
	bool has_rows;

	Run run;		/* its leader is NULL once the main transaction has that */
	TableLoad load; /* of the first placement, with the others as siblings */
	Translation translation;
} Node;

/*
 * Connect to a placement's node, with the credentials of the coordinator's
 * leader.
 */
extern Connection *node_connect(const Connection *leader,
								const Placement *placement, LoadError *err);

/*
 * Fill in a zeroed node, connect to it, and ask if it could take part.  "side"
 * is an idle connection to the coordinator.  A decline names the node.
 */
extern Verdict node_reach(Node *node, const TableLoad *whole, Connection *side,
						  const Placement *placements, int nplacements,
						  Claims *claims, LoadError *err);

/*
 * Once the table is locked, ask whether the method can load the node's shards.
 * This begins its transaction, and finds out whether it has rows.
 */
extern Verdict node_assess(Node *node, const TableLoad *whole,
						   const Method *method, int nnodes, LoadError *err);

/* Lock the shards, and start their load.  "shares" forbids new storage. */
extern Verdict node_prepare(Node *node, bool shares, LoadError *err);

/*
 * Make the node's transaction a branch of the main one, and list its holdings.
 */
extern void node_hand_over(Node *node, TableLoad *whole);

/* Roll back what has not been handed over, and free the rest. */
extern void node_release(Node *node);

#endif
