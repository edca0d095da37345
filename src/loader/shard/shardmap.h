/*
 * shardmap.h
 *	  Read from the coordinator's catalog which shards a table has, and where.
 *
 * A node is a database that holds shards.  A placement is one copy of a shard,
 * on one node.
 */
#ifndef BULKFILL_SHARDMAP_H
#define BULKFILL_SHARDMAP_H

#include "loader/target/table.h"
#include "pagebuild/route/route.h"

/* Its strings are the map's. */
typedef struct Placement
{
	int shard; /* in the order of the partitions' OIDs, or of the hashes */
	int copy;
	int node;
	const char *id;	  /* the foreign table's OID, or Citus's id of the shard */
	const char *name; /* on its node, for SQL */
	const char *foreign_name; /* on the coordinator; NULL for Citus */
	const char *renamings;	  /* the names that its columns have on its node */
	Address address;
	bool is_on_coordinator;
	bool is_on_postgres; /* else the address means nothing to libpq */
} Placement;

/* A zeroed ShardMap is empty. */
typedef struct ShardMap
{
	PGresult *rows;
	bool is_citus;
	int nshards;
	int ncopies;
	int nnodes;
	int nplacements;
	Placement *placements; /* by node, in the order in which nodes are locked */
	HashRanges ranges; /* of a table that is distributed by hash; else empty */

	const char *obstacle; /* to a direct load; or NULL */
} ShardMap;

/* Fill in a zeroed map for the table of this OID.  This locks no table. */
extern bool shardmap_read(ShardMap *map, Connection *connection, bool is_citus,
						  Oid table, LoadError *err);
extern void shardmap_free(ShardMap *map);

extern bool shardmap_equal(const ShardMap *a, const ShardMap *b);

/* Return how many placements, from this one on, are on its node. */
extern int shardmap_count_on_node(const ShardMap *map, int first);

#endif
