/*
 * advance.c
 *	  Carry out --advance-sequences, or warn that it was needed.
 */
#include "loader/run/advance.h"

#include <stdlib.h>

#include "loader/display/progress.h"

/*
 * Find the columns of table $1 that a sequence numbers.  Those are numeric
 * columns whose default is a bare nextval, and identity columns, whose sequence
 * may belong to an ancestor of a partition.
 */
static const char find_sql[] =
	"SELECT pg_catalog.quote_ident(a.attname), "
	"  s.seqrelid::pg_catalog.regclass, s.seqincrement OPERATOR(pg_catalog.>) 0, "
	"  s.seqmin, s.seqmax, a.attnum, EXISTS (SELECT FROM pg_catalog.pg_index i "
	"    WHERE i.indrelid" EQ "$1 AND i.indisunique AND i.indpred IS NULL "
	"    AND i.indkey[0]" EQ "a.attnum) "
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

enum
{
	FOUND_COLUMN,
	FOUND_SEQUENCE,
	FOUND_ASCENDS,
	FOUND_MIN,
	FOUND_MAX,
	FOUND_ATTNUM,
	FOUND_LEADS_KEY /* so its furthest value is quick to find */
};

/*
 * Select the expression "what" if the sequence in row i of find_sql's result is
 * behind its column; otherwise the result has no row.  The expression may use
 * $1 for the sequence and t.furthest for the column's furthest value.
 *
 * A sequence is behind if it has yet to give that value.  Values outside its
 * bounds are ignored, since it could never reach them.
 *
 * Other sessions may be drawing from the sequence, and setval must not take it
 * back.  So OFFSET has it read only after the search, which may be long.
 */
static PGresult *
select_if_behind(Connection *connection, const Table *table,
				 const PGresult *found, int i, const char *what, LoadError *err)
{
	const char *column = PQgetvalue(found, i, FOUND_COLUMN);
	const char *sequence = PQgetvalue(found, i, FOUND_SEQUENCE);
	bool ascending = PQgetvalue(found, i, FOUND_ASCENDS)[0] == 't';
	Param params[] = {TEXT_PARAM(sequence),
					  TEXT_PARAM(PQgetvalue(found, i, FOUND_MIN)),
					  TEXT_PARAM(PQgetvalue(found, i, FOUND_MAX))};
	Buffer sql = {0};
	PGresult *result;

	buffer_printf(&sql,
				  "SELECT %s FROM "
				  "(SELECT pg_catalog.%s(%s)::pg_catalog.int8 FROM %s "
				  " WHERE %s OPERATOR(pg_catalog.>=) $2::pg_catalog.int8 "
				  " AND %s OPERATOR(pg_catalog.<=) $3::pg_catalog.int8"
				  " OFFSET 0) t (furthest) WHERE EXISTS (SELECT FROM %s s "
				  " WHERE t.furthest OPERATOR(pg_catalog.%s) s.last_value "
				  " OR t.furthest" EQ
				  "s.last_value AND NOT s.is_called OFFSET 0)",
				  what, ascending ? "max" : "min", column, table->name, column,
				  column, sequence, ascending ? ">" : "<");
	result = connection_query(connection, sql.data, 3, params, err);
	buffer_free(&sql);
	return result;
}

bool
advance_sequences(Connection *connection, const Table *table, LoadError *err)
{
	Param param = TEXT_PARAM(table->oid_text);
	PGresult *found;
	bool ok = true;

	found = connection_query(connection, find_sql, 1, &param, err);
	if (found == NULL)
		return false;
	for (int i = 0; ok && i < PQntuples(found); i++)
	{
		PGresult *moved =
			select_if_behind(connection, table, found, i,
							 "pg_catalog.setval($1, t.furthest)", err);

		ok = moved != NULL;
		PQclear(moved);
	}
	PQclear(found);
	return ok;
}

/*
 * Might the input give values to this column, although a sequence may number
 * it?  This takes no query: any numeric column with a default counts.
 */
static bool
may_give_numbered_column(const TableLoad *load, int column)
{
	const InputColumn *input = &load->target->input_columns[column];

	return input->has_default &&
		   (input->kind == COLUMN_INTEGER || input->kind == COLUMN_DECIMAL) &&
		   input_may_have_column(load->reader, load->target, column, true);
}

/*
 * Warn if the sequence in row i of find_sql's result is behind values that the
 * input may have given.  Only a column that leads a unique index is examined:
 * there a repeated value can fail, and the furthest one is quick to find.
 */
static void
warn_if_behind(const TableLoad *load, const PGresult *found, int i)
{
	long attnum = strtol(PQgetvalue(found, i, FOUND_ATTNUM), NULL, 10);
	LoadError ignored;
	PGresult *behind;
	Buffer text = {0};

	if (attnum > load->target->ncolumns ||
		!may_give_numbered_column(load, (int) attnum - 1) ||
		PQgetvalue(found, i, FOUND_LEADS_KEY)[0] != 't')
		return;
	behind = select_if_behind(load->run->leader, load->target, found, i,
							  "$1::pg_catalog.text", &ignored);
	buffer_printf(
		&text,
		"sequence %s is behind the values in column %s, so an INSERT may fail; "
		"to move it on, load /dev/null with --advance-sequences and no other option",
		PQgetvalue(found, i, FOUND_SEQUENCE),
		PQgetvalue(found, i, FOUND_COLUMN));
	if (PQntuples(behind) > 0)
		progress_notice(true, text.data);
	buffer_free(&text);
	PQclear(behind);
}

void
advance_warn_if_needed(const TableLoad *load)
{
	LoadError ignored;
	PGresult *found = NULL;
	bool any = false;

	for (int i = 0; i < load->target->ncolumns; i++)
		any |= may_give_numbered_column(load, i);
	if (!any)
		return;

	/* Wait only briefly for locks: the next load may already hold the table. */
	if (connection_execute(load->run->leader,
						   "BEGIN; SET LOCAL lock_timeout = 100", &ignored))
		found = connection_query(load->run->leader, find_sql, 1,
								 &TEXT_PARAM(load->target->oid_text), &ignored);
	for (int i = 0; i < PQntuples(found); i++)
		warn_if_behind(load, found, i);
	PQclear(found);
	(void) connection_execute(load->run->leader, "ROLLBACK", &ignored);
}
