/*
 * shardmap.c
 *	  Read from the coordinator's catalog which shards a table has, and where.
 */
#include "loader/shard/shardmap.h"

#include <stdio.h>
#include <stdlib.h>

#include "loader/protocol/plan.h"

/* clang-format off */

/*
 * Number the placements of "p", and their shards and nodes.  The nodes are in
 * the order in which Citus takes its own locks on them.
 */
#define NUMBERED \
	"SELECT pg_catalog.dense_rank() OVER (ORDER BY place), " \
	"  pg_catalog.row_number() OVER (PARTITION BY place ORDER BY " NODE_ORDER "), " \
	"  pg_catalog.dense_rank() OVER (ORDER BY " NODE_ORDER "), * FROM p ORDER BY 3, 1"
#define NODE_ORDER \
	"is_on_coordinator, is_on_postgres, host COLLATE pg_catalog.\"C\", port, hostaddr, dbname"
#define COLUMNS \
	"p (place, id, name, foreign_name, renamings, host, hostaddr, port, dbname, " \
	"  is_on_coordinator, is_on_postgres, key_attnum, key_type, obstacle)"

#define OPTION(options, name) \
	"(SELECT option_value FROM pg_catalog.pg_options_to_table(" options ") " \
	"WHERE option_name" EQ "'" name "')"
#define IS_ALLOWED(name) \
	"COALESCE(" OPTION("ftoptions", name) ", " OPTION("srvoptions", name) ", 'on')::pg_catalog.bool"

static const char foreign_sql[] =
	"WITH " COLUMNS " AS (SELECT c.oid, c.oid, "
	"  pg_catalog.format('%I.%I', COALESCE(" OPTION("ftoptions", "schema_name") ", nspname), "
	"    COALESCE(" OPTION("ftoptions", "table_name") ", relname)), "
	"  pg_catalog.format('%I.%I', nspname, relname), "
	"  ARRAY(SELECT COALESCE(" OPTION("attfdwoptions", "column_name") ", attname) "
	"    FROM pg_catalog.pg_attribute WHERE attrelid" EQ "c.oid "
	"    AND attnum OPERATOR(pg_catalog.>) 0 AND NOT attisdropped ORDER BY attname), "
	OPTION("srvoptions", "host") ", " OPTION("srvoptions", "hostaddr") ", "
	OPTION("srvoptions", "port") ", " OPTION("srvoptions", "dbname") ", false, is_postgres, 0, 0, "
	"  pg_catalog.concat('\"', relname, '\" ') OPERATOR(pg_catalog.||) CASE "
	"    WHEN NOT is_postgres THEN 'is a foreign table, and not of postgres_fdw' "
	"    WHEN NOT (" IS_ALLOWED("updatable") " AND " IS_ALLOWED("truncatable") ") "
	"    THEN 'is a foreign table whose options limit what may be done to it' END "
	"FROM pg_catalog.pg_foreign_table JOIN pg_catalog.pg_class c ON c.oid" EQ "ftrelid "
	"JOIN pg_catalog.pg_namespace n ON n.oid" EQ "relnamespace "
	"JOIN pg_catalog.pg_foreign_server s ON s.oid" EQ "ftserver "
	"JOIN pg_catalog.pg_foreign_data_wrapper w ON w.oid" EQ "srvfdw, "
	"LATERAL (SELECT EXISTS (SELECT FROM pg_catalog.pg_proc WHERE oid" EQ "fdwhandler "
	"  AND prosrc" EQ "'postgres_fdw_handler')) h (is_postgres) "
	"WHERE ftrelid" EQ "ANY " TABLE_TREE ") " NUMBERED;

/* The types are those that the router knows. */
static const char citus_sql[] =
	"WITH " COLUMNS " AS (SELECT shardminvalue::pg_catalog.int4, s.shardid, "
	"  pg_catalog.shard_name(logicalrelid, s.shardid, false), NULL, '', nodename, NULL, nodeport, NULL, "
	"  groupid" EQ "(SELECT groupid FROM pg_catalog.pg_dist_local_group), "
	"  nodename IS NOT NULL, attnum, atttypid, "
	"  pg_catalog.concat('\"', relname, '\" ') OPERATOR(pg_catalog.||) CASE "
	"    WHEN isactive IS NOT TRUE THEN 'has a shard on no active node' "
	"    WHEN NOT pg_catalog.pg_has_role(relowner, 'USAGE') "
	"    THEN 'is another role''s, and only its owner may keep its shards from moving' "
	"    WHEN NOT atttypid" EQ "ANY ('{bool,int2,int4,int8,date,time,timestamp,timestamptz,"
	"uuid,bytea,text,varchar}'::pg_catalog.regtype[]::pg_catalog.oid[]) OR NOT collisdeterministic "
	"    THEN 'is distributed by a type that only the server can hash' END "
	"FROM pg_catalog.pg_dist_partition JOIN pg_catalog.pg_dist_shard s USING (logicalrelid) "
	"JOIN pg_catalog.pg_class c ON c.oid" EQ "logicalrelid::pg_catalog.oid "
	"LEFT JOIN pg_catalog.pg_attribute ON attrelid" EQ "c.oid AND attnum" EQ
	"  pg_catalog.substring(partkey, ':varattno ([0-9]+)')::pg_catalog.int2 "
	"LEFT JOIN pg_catalog.pg_collation l ON l.oid" EQ "attcollation "
	"LEFT JOIN (pg_catalog.pg_dist_placement d JOIN pg_catalog.pg_dist_node USING (groupid)) "
	"  ON d.shardid" EQ "s.shardid AND shardstate" EQ "1 AND noderole" EQ "'primary' "
	"WHERE c.oid" EQ "$1) " NUMBERED;
/* clang-format on */

enum
{
	MAP_SHARD,
	MAP_COPY,
	MAP_NODE,
	MAP_PLACE, /* the partition's OID, or the least hash */
	MAP_ID,
	MAP_NAME,
	MAP_FOREIGN_NAME,
	MAP_RENAMINGS,
	MAP_HOST,
	MAP_HOSTADDR,
	MAP_PORT,
	MAP_DBNAME,
	MAP_IS_ON_COORDINATOR,
	MAP_IS_ON_POSTGRES,
	MAP_KEY_ATTNUM,
	MAP_KEY_TYPE,
	MAP_OBSTACLE
};

static const char *
get_text(const ShardMap *map, int row, int column)
{
	return PQgetisnull(map->rows, row, column)
			   ? NULL
			   : PQgetvalue(map->rows, row, column);
}

static long
get_number(const ShardMap *map, int row, int column)
{
	return strtol(PQgetvalue(map->rows, row, column), NULL, 10);
}

static Placement
read_placement(const ShardMap *map, int row)
{
	return (Placement){
		.shard = (int) get_number(map, row, MAP_SHARD) - 1,
		.copy = (int) get_number(map, row, MAP_COPY) - 1,
		.node = (int) get_number(map, row, MAP_NODE) - 1,
		.id = get_text(map, row, MAP_ID),
		.name = get_text(map, row, MAP_NAME),
		.foreign_name = get_text(map, row, MAP_FOREIGN_NAME),
		.renamings = get_text(map, row, MAP_RENAMINGS),
		.address = {get_text(map, row, MAP_HOST),
					get_text(map, row, MAP_HOSTADDR),
					get_text(map, row, MAP_PORT),
					get_text(map, row, MAP_DBNAME)},
		.is_on_coordinator =
			*PQgetvalue(map->rows, row, MAP_IS_ON_COORDINATOR) == 't',
		.is_on_postgres =
			*PQgetvalue(map->rows, row, MAP_IS_ON_POSTGRES) == 't'};
}

/* Fill in the ranges of a table that is distributed by hash. */
static void
read_ranges(ShardMap *map)
{
	map->ranges = (HashRanges){
		.key = {(int) get_number(map, 0, MAP_KEY_ATTNUM) - 1,
				plan_find_key_type((Oid) get_number(map, 0, MAP_KEY_TYPE))},
		.count = map->nshards,
		.lows = memory_alloc(map->nshards, sizeof(int32_t))};
	for (int i = 0; i < map->nplacements; i++)
		map->ranges.lows[map->placements[i].shard] =
			(int32_t) get_number(map, i, MAP_PLACE);
}

/*
 * Say what keeps one load from taking a placement with those before it on its
 * node.
 */
static const char *
find_clash(const ShardMap *map, int number)
{
	const Placement *own = &map->placements[number];

	for (int i = number - 1; i >= 0 && map->placements[i].node == own->node;
		 i--)
	{
		if (strcmp(map->placements[i].name, own->name) == 0)
			return "two foreign partitions stand for one table";
		if (strcmp(map->placements[i].renamings, own->renamings) != 0)
			return "foreign partitions on one server give their columns different names";
	}
	return NULL;
}

bool
shardmap_read(ShardMap *map, Connection *connection, bool is_citus, Oid table,
			  LoadError *err)
{
	char oid[12];

	snprintf(oid, sizeof(oid), "%u", table);
	map->rows = connection_query(connection, is_citus ? citus_sql : foreign_sql,
								 1, &TEXT_PARAM(oid), err);
	map->is_citus = is_citus;
	map->nplacements = PQntuples(map->rows);
	map->placements = memory_alloc(map->nplacements, sizeof(Placement));
	for (int i = 0; i < map->nplacements; i++)
	{
		const Placement *each = &map->placements[i];

		map->placements[i] = read_placement(map, i);
		map->nshards =
			each->shard < map->nshards ? map->nshards : each->shard + 1;
		map->ncopies =
			each->copy < map->ncopies ? map->ncopies : each->copy + 1;
		map->nnodes = each->node + 1;
		if (map->obstacle == NULL)
			map->obstacle = get_text(map, i, MAP_OBSTACLE);
		if (map->obstacle == NULL)
			map->obstacle = find_clash(map, i);
	}
	if (map->obstacle == NULL && map->nplacements == 0)
		map->obstacle = "the table has no shards";
	if (map->obstacle == NULL &&
		map->nplacements != map->nshards * map->ncopies)
		map->obstacle = "the shards have different numbers of copies";
	if (map->obstacle == NULL && get_number(map, 0, MAP_KEY_ATTNUM) > 0)
		read_ranges(map);
	return map->rows != NULL;
}

void
shardmap_free(ShardMap *map)
{
	PQclear(map->rows);
	free(map->placements);
	free(map->ranges.lows);
	*map = (ShardMap){0};
}

bool
shardmap_equal(const ShardMap *a, const ShardMap *b)
{
	bool same = a->nplacements == b->nplacements;

	for (int row = 0; same && row < a->nplacements; row++)
		for (int i = 0; same && i <= MAP_OBSTACLE; i++)
			same = strcmp(PQgetvalue(a->rows, row, i),
						  PQgetvalue(b->rows, row, i)) == 0;
	return same;
}

int
shardmap_count_on_node(const ShardMap *map, int first)
{
	int end = first;

	while (end < map->nplacements &&
		   map->placements[end].node == map->placements[first].node)
		end++;
	return end - first;
}
