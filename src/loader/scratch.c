/*
 * scratch.c
 *	  A temporary table with the target's name and columns, for trial COPYs.
 */
#include "loader/scratch.h"

/* A BEFORE ROW INSERT trigger might mend a row before it is checked. */
static const char constraints_sql[] =
	"SELECT pg_catalog.quote_ident(c.conname), pg_catalog.pg_get_constraintdef(c.oid) "
	"FROM (SELECT) one LEFT JOIN pg_catalog.pg_constraint c "
	"  ON c.conrelid" EQ "$1 AND c.contype" EQ
	"'c' AND c.conkey OPERATOR(pg_catalog.<@) $2 "
	"WHERE NOT EXISTS (SELECT FROM pg_catalog.pg_trigger t WHERE t.tgrelid" EQ
	"$1 "
	"  AND (t.tgtype OPERATOR(pg_catalog.&) 7::pg_catalog.int2)" EQ "7)";

/* No rows if the table's constraints say nothing certain. */
static PGresult *
find_constraints(const Load *load, Connection *connection, LoadError *err)
{
	Buffer given = {0};
	PGresult *result;

	load_list_attnums(load, true, &given);
	result = connection_query(
		connection, constraints_sql, 2,
		(Param[]){TEXT_PARAM(load->table->oid_text), TEXT_PARAM(given.data)},
		err);
	buffer_free(&given);
	return result;
}

static void
define(const Load *load, const PGresult *constraints, Buffer *sql)
{
	const Table *table = load->table;
	const Source *source = reader_first_source(load->reader);
	const char *separator = "";

	for (int i = 0; i < table->ncolumns; i++)
	{
		const Column *column = &table->columns[i];

		if (!table->input_columns[i].loadable)
			continue;
		buffer_printf(sql, "%s%s %s", separator, column->quoted_name,
					  column->type_name);
		if (PQntuples(constraints) > 0 && column->not_null &&
			source->field_of_column[i] >= 0)
			buffer_printf(sql, " NOT NULL");
		separator = ", ";
	}
	for (int i = 0;
		 i < PQntuples(constraints) && !PQgetisnull(constraints, i, 0); i++)
		buffer_printf(sql, ", CONSTRAINT %s %s", PQgetvalue(constraints, i, 0),
					  PQgetvalue(constraints, i, 1));
}

bool
scratch_create(const Load *load, Connection *connection, bool constrained,
			   Buffer *name, LoadError *err)
{
	PGresult *constraints = NULL;
	Buffer sql = {0};
	bool ok;

	/* The scratch table has no defaults, so theirs would be nulls. */
	if (constrained && !reader_columns_may_vary(load->reader) &&
		load->options->dialect.default_marker == NULL &&
		(constraints = find_constraints(load, connection, err)) == NULL)
		return false;

	buffer_printf(name, "pg_temp.%s", load->table->quoted_relname);
	buffer_printf(&sql, "CREATE TABLE %s (", name->data);
	define(load, constraints, &sql);
	buffer_printf(&sql, ")");
	ok = connection_execute(connection, sql.data, err);
	buffer_free(&sql);
	PQclear(constraints);
	return ok;
}
