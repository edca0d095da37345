/*
 * sequences.c
 *	  --advance-sequences.
 */
#include "loader/sequences.h"

/*
 * Numeric columns whose default is a bare nextval, and identity columns, whose
 * sequence may belong to an ancestor of a partition.
 */
static const char find_sql[] =
	"SELECT pg_catalog.quote_ident(a.attname), "
	"  s.seqrelid::pg_catalog.regclass, s.seqincrement OPERATOR(pg_catalog.>) 0, "
	"  s.seqmin, s.seqmax "
	"FROM pg_catalog.pg_attribute a "
	"JOIN pg_catalog.pg_type t ON t.oid" EQ "a.atttypid, "
	"LATERAL ("
	"  SELECT d.refobjid FROM pg_catalog.pg_attrdef e "
	"  JOIN pg_catalog.pg_depend d ON d.objid" EQ "e.oid "
	"  WHERE d.classid" EQ "'pg_catalog.pg_attrdef'::pg_catalog.regclass "
	"  AND d.refclassid" EQ "'pg_catalog.pg_class'::pg_catalog.regclass "
	"  AND e.adrelid" EQ "a.attrelid AND e.adnum" EQ "a.attnum "
	"  AND pg_catalog.pg_get_expr(e.adbin, e.adrelid) "
	"    OPERATOR(pg_catalog.~) '^(pg_catalog[.])?nextval[(].*regclass[)]$' "
	"  UNION "
	"  SELECT pg_catalog.pg_get_serial_sequence("
	"    owner::pg_catalog.text, a.attname)::pg_catalog.regclass "
	"  FROM (SELECT a.attrelid::pg_catalog.regclass UNION "
	"    SELECT pg_catalog.pg_partition_ancestors(a.attrelid)) o (owner) "
	"  WHERE a.attidentity OPERATOR(pg_catalog.<>) ''"
	") used (seqrelid) "
	"JOIN pg_catalog.pg_sequence s ON s.seqrelid" EQ "used.seqrelid "
	"WHERE a.attrelid" EQ "$1 AND NOT a.attisdropped "
	"AND t.typcategory" EQ "'N'";

static bool
advance_one(Connection *connection, const Table *table, const PGresult *found,
			int i, LoadError *err)
{
	const char *column = PQgetvalue(found, i, 0);
	const char *sequence = PQgetvalue(found, i, 1);
	bool ascending = PQgetvalue(found, i, 2)[0] == 't';
	Param params[] = {TEXT_PARAM(sequence), TEXT_PARAM(PQgetvalue(found, i, 3)),
					  TEXT_PARAM(PQgetvalue(found, i, 4))};
	Buffer sql = {0};
	PGresult *result;

	/* Values that the sequence could never reach are not in its way. */
	buffer_printf(&sql,
				  "SELECT pg_catalog.setval($1, t.furthest) FROM %s s, "
				  "(SELECT pg_catalog.%s(%s)::pg_catalog.int8 FROM %s "
				  " WHERE %s OPERATOR(pg_catalog.>=) $2::pg_catalog.int8 "
				  " AND %s OPERATOR(pg_catalog.<=) $3::pg_catalog.int8"
				  ") t (furthest) "
				  "WHERE t.furthest OPERATOR(pg_catalog.%s=) s.last_value",
				  sequence, ascending ? "max" : "min", column, table->name,
				  column, column, ascending ? ">" : "<");
	result = connection_query(connection, sql.data, 3, params, err);
	buffer_free(&sql);
	PQclear(result);
	return result != NULL;
}

bool
sequences_advance(Connection *connection, const Table *table, LoadError *err)
{
	Param param = TEXT_PARAM(table->oid_text);
	PGresult *found;
	bool ok = true;

	found = connection_query(connection, find_sql, 1, &param, err);
	if (found == NULL)
		return false;
	for (int i = 0; ok && i < PQntuples(found); i++)
		ok = advance_one(connection, table, found, i, err);
	PQclear(found);
	return ok;
}
