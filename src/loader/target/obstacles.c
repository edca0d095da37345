/*
 * obstacles.c
 *	  Find a table's obstacles to a direct load, without asking the extension.
 *
 * The words are those of helper/rules/eligible.c.  That also judges the
 * functions in constraints and defaults, which takes the server's planner.
 */
#include "loader/target/obstacles.h"

/*
 * List up to five reasons, each with a hint, for table $1.  $2 says it is a
 * hypertable.
 */
/* clang-format off */
static const char obstacles_sql[] =
	"SELECT DISTINCT ON (predicate) pg_catalog.format('\"%s\" %s', relname, predicate), hint "
	"FROM pg_catalog.pg_class c, LATERAL ("
	"  SELECT pg_catalog.format('has trigger \"%s\"', tgname), "
	"    'Disable the trigger, if these rows do not need it.' "
	"  FROM pg_catalog.pg_trigger WHERE tgrelid" EQ "c.oid AND " FIRES_ON_INSERT
	"  AND NOT tgisinternal AND tgenabled" EQ "ANY ('{O,A}') "
	"  UNION ALL SELECT 'is a view', 'Load the table behind it.' WHERE relkind" EQ "'v' "
	"  UNION ALL SELECT 'is a foreign table', 'Load the table on its own server.' "
	"  WHERE relkind" EQ "'f' AND c.oid" EQ "$1 "
	"  UNION ALL SELECT 'has another access method than heap', '' FROM pg_catalog.pg_am a "
	"  WHERE a.oid" EQ "relam AND relkind" EQ "'r' "
	"  AND NOT amhandler" EQ "'pg_catalog.heap_tableam_handler'::pg_catalog.regproc "
	"  UNION ALL SELECT 'is managed by TimescaleDB', '' WHERE $2) o (predicate, hint) "
	"WHERE c.oid" EQ "ANY " TABLE_TREE " ORDER BY predicate, c.oid LIMIT 5";
/* clang-format on */

bool
obstacles_add(const Table *table, Connection *connection, LoadError *why)
{
	PGresult *found =
		connection_query(connection, obstacles_sql, 2,
						 (Param[]){TEXT_PARAM(table->oid_text),
								   BOOL_PARAM(table->is_hypertable)},
						 why);

	for (int i = 0; i < PQntuples(found); i++)
	{
		LoadError each;

		error_set(&each, "%s", PQgetvalue(found, i, 0));
		error_hint(&each, "%s", PQgetvalue(found, i, 1));
		error_join(why, &each);
	}
	PQclear(found);
	return found != NULL;
}
