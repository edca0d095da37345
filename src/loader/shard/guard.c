/*
 * guard.c
 *	  Keep Citus from moving a table's shards, or changing some copies alone.
 */
#include "loader/shard/guard.h"

/* The server's numbers for two modes of locks. */
#define ROW_EXCLUSIVE_LOCK "3"
#define SHARE_LOCK "5"

/* Lock the metadata of the shards of table $1, and list those. */
/* clang-format off */
static const char lock_sql[] =
	"SELECT ids, pg_catalog.lock_shard_metadata(" SHARE_LOCK ", ids) "
	"FROM (SELECT pg_catalog.array_agg(shardid ORDER BY shardid) FROM pg_catalog.pg_dist_shard "
	"  WHERE logicalrelid::pg_catalog.oid" EQ "$1) s (ids)";
/* clang-format on */

bool
guard_check_coordinator(Connection *connection, LoadError *err)
{
	bool is_coordinator;

	if (!connection_ask(connection,
						"SELECT groupid" EQ
						"0 FROM pg_catalog.pg_dist_local_group",
						NULL, &is_coordinator, err))
		return false;
	if (is_coordinator)
		return true;
	error_set(err, "this server is one of Citus's workers");
	error_hint(err, "Connect to the coordinator.");
	return false;
}

/*
 * A shard may have been split while we waited, so this goes on until none is
 * new.
 */
bool
guard_lock_placements(Connection *guard, const Table *table, LoadError *err)
{
	PGresult *last = NULL;

	for (;;)
	{
		PGresult *locked = connection_query(guard, lock_sql, 1,
											&TEXT_PARAM(table->oid_text), err);
		bool is_settled =
			locked != NULL && last != NULL &&
			strcmp(PQgetvalue(locked, 0, 0), PQgetvalue(last, 0, 0)) == 0;

		PQclear(last);
		last = locked;
		if (locked == NULL || is_settled)
		{
			PQclear(locked);
			return is_settled;
		}
	}
}

bool
guard_lock_copies(Connection *connection, const ShardMap *map, LoadError *err)
{
	Buffer ids = {0};
	PGresult *result;

	if (map->ncopies == 1)
		return true;
	for (int i = 0; i < map->nplacements; i++)
		if (map->placements[i].copy == 0)
			param_add_element(&ids, map->placements[i].id);
	result = connection_query(
		connection,
		"SELECT pg_catalog.lock_shard_resources(" ROW_EXCLUSIVE_LOCK ", "
		"ARRAY(SELECT pg_catalog.unnest($1::pg_catalog.int8[]) ORDER BY 1))",
		1, &TEXT_PARAM(ids.data), err);
	buffer_free(&ids);
	PQclear(result);
	return result != NULL;
}
