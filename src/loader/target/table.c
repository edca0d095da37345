/*
 * table.c
 *	  Read the target table and its columns from the catalog.
 */
#include "loader/target/table.h"

#include <stdio.h>
#include <stdlib.h>

#include "utils/fmgroids.h"

#include "base/similar.h"

/* clang-format off */
static const char table_sql[] =
	"SELECT c.oid, c.relkind, "
	"  pg_catalog.format('%s.%I', c.relnamespace::pg_catalog.regnamespace, c.relname), "
	"  c.relname, pg_catalog.quote_ident(c.relname), c.relpersistence, "
	"  pg_catalog.to_regnamespace('_timescaledb_catalog'), " TABLE_MAY_LOCK ", "
	"  c.relkind" EQ "ANY ('{r,p}') AND pg_catalog.has_table_privilege(c.oid, 'INSERT'), "
	"  (SELECT nspname FROM pg_catalog.pg_namespace WHERE oid" EQ "c.relnamespace), "
	TABLE_ROOT("c.oid") ", "
	"  EXISTS (SELECT FROM pg_catalog.pg_extension WHERE extname" EQ "'citus') "
	"FROM pg_catalog.pg_class c "
	"WHERE c.oid" EQ "pg_catalog.to_regclass($1)::pg_catalog.oid";
/* clang-format on */

enum
{
	TABLE_OID,
	TABLE_KIND,
	TABLE_NAME,
	TABLE_RELNAME,
	TABLE_QUOTED_RELNAME,
	TABLE_PERSISTENCE,
	TABLE_TIMESCALE_SCHEMA,
	TABLE_LOCKABLE,
	TABLE_SHAREABLE,
	TABLE_SCHEMA,
	TABLE_ROOT_OID,
	TABLE_HAS_CITUS
};

/*
 * Describe the columns of table $1.  Types are told apart by their output
 * functions, since a domain has that of its base type.  It also inherits that
 * type's default.
 */
static const char columns_sql[] =
	"SELECT a.attname, pg_catalog.quote_ident(a.attname), "
	"  pg_catalog.format_type(a.atttypid, a.atttypmod), a.atttypid, a.atttypmod, "
	"  a.attisdropped, a.attgenerated, a.attnotnull, a.atthasdef, a.attidentity, "
	"  t.typdefault IS NOT NULL, t.typoutput::pg_catalog.oid, "
	"  pg_catalog.convert_to(a.attname, pg_catalog.getdatabaseencoding()), "
	"  t.typoutput::pg_catalog.text OPERATOR(pg_catalog.~) '^(reg[a-z]+|aclitem)out$', "
	"  pg_catalog.format_type(a.atttypid, -1) "
	"FROM pg_catalog.pg_attribute a "
	"LEFT JOIN LATERAL (SELECT typdefault, typoutput FROM pg_catalog.pg_type "
	"  WHERE oid" EQ "a.atttypid LIMIT 1) t ON true "
	"WHERE a.attrelid" EQ "$1 AND a.attnum OPERATOR(pg_catalog.>) 0 "
	"ORDER BY a.attnum";

enum
{
	COL_NAME,
	COL_QUOTED_NAME,
	COL_TYPE_NAME,
	COL_TYPE,
	COL_TYPMOD,
	COL_DROPPED,
	COL_GENERATED,
	COL_NOT_NULL,
	COL_HAS_DEFAULT,
	COL_IDENTITY,
	COL_TYPE_HAS_DEFAULT,
	COL_OUTPUT_FUNCTION,
	COL_NAME_BYTES,
	COL_NAMES_OBJECTS,
	COL_BARE_TYPE_NAME
};

/* The output function of the elements of array type $1, or of a domain's. */
static const char element_sql[] =
	"WITH RECURSIVE bases (base, element) AS (SELECT $1::pg_catalog.oid, 0::pg_catalog.oid "
	"  UNION ALL SELECT typbasetype, typelem FROM bases JOIN pg_catalog.pg_type ON oid" EQ
	"base) "
	"SELECT typoutput::pg_catalog.oid FROM bases JOIN pg_catalog.pg_type ON oid" EQ
	"element";

/* The name, type and typmod that each column of table $1 has now. */
static const char types_sql[] =
	"SELECT attname, atttypid, atttypmod FROM pg_catalog.pg_attribute "
	"WHERE attrelid" EQ "$1::pg_catalog.regclass::pg_catalog.oid "
	"AND attnum OPERATOR(pg_catalog.>) 0 ORDER BY attnum";

/*
 * List the tables that a mistyped name may have meant.  Visible tables come
 * first, so that they win among equals.
 */
static const char candidates_sql[] =
	"SELECT relname, oid::pg_catalog.regclass FROM pg_catalog.pg_class "
	"WHERE relkind" EQ
	"ANY ('{r,p,v,f}') AND oid OPERATOR(pg_catalog.>=) 16384 "
	"ORDER BY pg_catalog.pg_table_is_visible(oid) DESC, relname";

/* Add a hint to err if some table's name is similar to the one wanted. */
static void
suggest_table(Connection *connection, const char *wanted, LoadError *err)
{
	LoadError ignored;
	PGresult *result =
		connection_query(connection, candidates_sql, 0, NULL, &ignored);
	int count = PQntuples(result);
	const char **names = memory_alloc(count, sizeof(char *));
	const char *near;

	if (strrchr(wanted, '.') != NULL)
		wanted = strrchr(wanted, '.') + 1;
	for (int i = 0; i < count; i++)
		names[i] = PQgetvalue(result, i, 0);
	near = similar_name(wanted, names, count);
	for (int i = 0; near != NULL && i < count; i++)
		if (names[i] == near)
			error_hint(err, "Perhaps you meant %s.", PQgetvalue(result, i, 1));
	free(names);
	PQclear(result);
}

/*
 * Find out whether the table is a TimescaleDB hypertable, which must not be
 * read with ONLY: its chunks are inheritance children, but they hold their
 * parent's rows, as partitions do.  If TimescaleDB's catalog cannot be read,
 * the table counts as an ordinary one.
 */
static void
recognize_hypertable(Table *table, Connection *connection)
{
	static const char sql[] =
		"SELECT FROM _timescaledb_catalog.hypertable "
		"WHERE pg_catalog.format('%I.%I', schema_name, table_name)" EQ "$1";
	LoadError ignored;
	PGresult *result = connection_query(connection, sql, 1,
										&TEXT_PARAM(table->name), &ignored);

	table->is_hypertable = PQntuples(result) > 0;
	if (table->is_hypertable)
		table->only = "";
	PQclear(result);
}

/* Find out whether other servers hold any of the table's rows, as shards. */
static bool
recognize_shards(Table *table, Connection *connection, bool has_citus,
				 LoadError *err)
{
	static const char citus_sql[] =
		"SELECT true FROM pg_catalog.pg_dist_partition "
		"WHERE logicalrelid::pg_catalog.oid" EQ "$1 AND (partmethod" EQ
		"'h' OR repmodel" EQ "'t')";
	static const char foreign_sql[] =
		"SELECT true FROM pg_catalog.pg_foreign_table WHERE ftrelid" EQ
		"ANY " TABLE_TREE " LIMIT 1";

	if (has_citus && !connection_ask(connection, citus_sql, table->oid_text,
									 &table->is_distributed, err))
		return false;
	table->is_sharded = table->is_distributed;
	return table->is_sharded || table->kind != 'p' ||
		   connection_ask(connection, foreign_sql, table->oid_text,
						  &table->is_sharded, err);
}

/* Look the table up by its name, and fill in all but its columns. */
static bool
read_table(Table *table, Connection *connection, const char *name,
		   LoadError *err)
{
	PGresult *result =
		connection_query(connection, table_sql, 1, &TEXT_PARAM(name), err);
	bool found = PQntuples(result) > 0;

	if (found)
	{
		snprintf(table->oid_text, sizeof(table->oid_text), "%s",
				 PQgetvalue(result, 0, TABLE_OID));
		table->oid = (Oid) strtoul(table->oid_text, NULL, 10);
		table->kind = PQgetvalue(result, 0, TABLE_KIND)[0];
		table->may_lock = PQgetvalue(result, 0, TABLE_LOCKABLE)[0] == 't';
		table->may_share = PQgetvalue(result, 0, TABLE_SHAREABLE)[0] == 't';
		table->root =
			(Oid) strtoul(PQgetvalue(result, 0, TABLE_ROOT_OID), NULL, 10);
		table->schema = memory_strdup(PQgetvalue(result, 0, TABLE_SCHEMA));
		table->name = memory_strdup(PQgetvalue(result, 0, TABLE_NAME));
		table->relname = memory_strdup(PQgetvalue(result, 0, TABLE_RELNAME));
		table->quoted_relname =
			memory_strdup(PQgetvalue(result, 0, TABLE_QUOTED_RELNAME));
		table->unlogged = PQgetvalue(result, 0, TABLE_PERSISTENCE)[0] == 'u';
		table->only = table->kind == 'p' ? "" : "ONLY ";
		if (!PQgetisnull(result, 0, TABLE_TIMESCALE_SCHEMA) &&
			PQgetvalue(result, 0, TABLE_PERSISTENCE)[0] != 't')
			recognize_hypertable(table, connection);
		found = recognize_shards(table, connection,
								 *PQgetvalue(result, 0, TABLE_HAS_CITUS) == 't',
								 err);
	}
	else if (result != NULL)
	{
		error_set(err, "table \"%s\" does not exist", name);
		error_sqlstate(err, SQLSTATE_UNDEFINED_TABLE);
		suggest_table(connection, name, err);
	}
	PQclear(result);
	return found;
}

/* Tell a type from its output function. */
static ValueType
find_value_type(Oid output_function)
{
	static const struct
	{
		Oid function;
		ValueType type;
	} known[] = {{F_BOOLOUT, TYPE_BOOL},
				 {F_INT2OUT, TYPE_INT2},
				 {F_INT4OUT, TYPE_INT4},
				 {F_INT8OUT, TYPE_INT8},
				 {F_FLOAT4OUT, TYPE_FLOAT4},
				 {F_FLOAT8OUT, TYPE_FLOAT8},
				 {F_NUMERIC_OUT, TYPE_NUMERIC},
				 {F_DATE_OUT, TYPE_DATE},
				 {F_TIME_OUT, TYPE_TIME},
				 {F_TIMETZ_OUT, TYPE_TIMETZ},
				 {F_TIMESTAMP_OUT, TYPE_TIMESTAMP},
				 {F_TIMESTAMPTZ_OUT, TYPE_TIMESTAMPTZ},
				 {F_INTERVAL_OUT, TYPE_INTERVAL},
				 {F_UUID_OUT, TYPE_UUID},
				 {F_BYTEAOUT, TYPE_BYTEA},
				 {F_JSONB_OUT, TYPE_JSONB},
				 {F_JSON_OUT, TYPE_JSON},
				 {F_TEXTOUT, TYPE_TEXT},
				 {F_VARCHAROUT, TYPE_TEXT},
				 {F_BPCHAROUT, TYPE_TEXT},
				 {F_ENUM_OUT, TYPE_ENUM},
				 {F_ARRAY_OUT, TYPE_ARRAY}};

	for (size_t i = 0; i < lengthof_array(known); i++)
		if (known[i].function == output_function)
			return known[i].type;
	return TYPE_OTHER;
}

/* The same for the kind of its values. */
static ColumnKind
classify(Oid output_function)
{
	ValueType type = find_value_type(output_function);

	if (type >= TYPE_INT2 && type <= TYPE_NUMERIC)
		return type <= TYPE_INT8 ? COLUMN_INTEGER : COLUMN_DECIMAL;
	if (type == TYPE_DATE || type == TYPE_TIMESTAMP || type == TYPE_TIMESTAMPTZ)
		return COLUMN_DATE;
	return type == TYPE_TEXT ? COLUMN_TEXT : COLUMN_OTHER;
}

/* Is the type with this output function known to refuse an empty string? */
static bool
is_never_empty(Oid output_function)
{
	static const Oid others[] = {
		F_BOOLOUT,	 F_BYTEAOUT,  F_UUID_OUT,	 F_JSON_OUT,
		F_JSONB_OUT, F_TIME_OUT,  F_TIMETZ_OUT,	 F_INTERVAL_OUT,
		F_INET_OUT,	 F_CIDR_OUT,  F_MACADDR_OUT, F_CASH_OUT,
		F_OIDOUT,	 F_ARRAY_OUT, F_RANGE_OUT,	 F_RECORD_OUT};

	for (size_t i = 0; i < lengthof_array(others); i++)
		if (output_function == others[i])
			return true;
	return classify(output_function) >= COLUMN_INTEGER;
}

/* Decode a bytea's text form into a string, which the caller frees. */
static char *
string_from_bytea(const char *text)
{
	size_t len;
	unsigned char *bytes = PQunescapeBytea((const unsigned char *) text, &len);
	char *string;

	if (bytes == NULL)
		memory_exhausted();
	string = memcpy(memory_alloc(len + 1, 1), bytes, len);
	PQfreemem(bytes);
	return string;
}

/* Fill in a Column and its InputColumn from row i of columns_sql's result. */
static void
read_column(Table *table, const PGresult *result, int i)
{
	Column *column = &table->columns[i];
	Oid output =
		(Oid) strtoul(PQgetvalue(result, i, COL_OUTPUT_FUNCTION), NULL, 10);

#define VALUE(number) PQgetvalue(result, i, number)
	*column =
		(Column){.name = memory_strdup(VALUE(COL_NAME)),
				 .quoted_name = memory_strdup(VALUE(COL_QUOTED_NAME)),
				 .type_name = memory_strdup(VALUE(COL_TYPE_NAME)),
				 .bare_type_name = memory_strdup(VALUE(COL_BARE_TYPE_NAME)),
				 .type = (Oid) strtoul(VALUE(COL_TYPE), NULL, 10),
				 .typmod = (int32_t) strtol(VALUE(COL_TYPMOD), NULL, 10),
				 .dropped = *VALUE(COL_DROPPED) == 't',
				 .generated = *VALUE(COL_GENERATED) != '\0',
				 .not_null = *VALUE(COL_NOT_NULL) == 't',
				 .names_objects = *VALUE(COL_NAMES_OBJECTS) == 't'};
	table->input_columns[i] =
		(InputColumn){.name = string_from_bytea(VALUE(COL_NAME_BYTES)),
					  .sql_name = column->quoted_name,
					  .kind = classify(output),
					  .type = find_value_type(output),
					  .never_empty = is_never_empty(output),
					  .not_null = column->not_null,
					  .loadable = !column->dropped && !column->generated,
					  .has_default = *VALUE(COL_HAS_DEFAULT) == 't' ||
									 *VALUE(COL_IDENTITY) != '\0' ||
									 *VALUE(COL_TYPE_HAS_DEFAULT) == 't'};
#undef VALUE
}

/* Find the type of an array's elements.  "type" is the array's OID, as text. */
static bool
read_element(InputColumn *column, Connection *connection, const char *type,
			 LoadError *err)
{
	PGresult *result =
		connection_query(connection, element_sql, 1, &TEXT_PARAM(type), err);

	if (PQntuples(result) > 0)
		column->element =
			find_value_type((Oid) strtoul(PQgetvalue(result, 0, 0), NULL, 10));
	PQclear(result);
	return result != NULL;
}

/* Read all the table's columns, dropped ones included. */
static bool
read_columns(Table *table, Connection *connection, LoadError *err)
{
	PGresult *result = connection_query(connection, columns_sql, 1,
										&TEXT_PARAM(table->oid_text), err);
	bool ok = true;

	if (result == NULL)
		return false;
	table->ncolumns = PQntuples(result);
	table->columns = memory_alloc(table->ncolumns, sizeof(Column));
	table->input_columns = memory_alloc(table->ncolumns, sizeof(InputColumn));
	for (int i = 0; i < table->ncolumns; i++)
		read_column(table, result, i);
	for (int i = 0; ok && i < table->ncolumns; i++)
		ok = table->input_columns[i].type != TYPE_ARRAY ||
			 read_element(&table->input_columns[i], connection,
						  PQgetvalue(result, i, COL_TYPE), err);
	PQclear(result);
	return ok;
}

Table *
table_create(Connection *connection, const char *name, LoadError *err)
{
	Table *table = memory_alloc(1, sizeof(Table));

	if (read_table(table, connection, name, err) &&
		read_columns(table, connection, err))
		return table;
	table_free(table);
	return NULL;
}

void
table_free(Table *table)
{
	if (table == NULL)
		return;
	for (int i = 0; i < table->ncolumns; i++)
	{
		free(table->columns[i].name);
		free(table->columns[i].quoted_name);
		free(table->columns[i].type_name);
		free(table->columns[i].bare_type_name);
		free((char *) table->input_columns[i].name);
	}
	free(table->columns);
	free(table->input_columns);
	free(table->listed);
	free(table->name);
	free(table->schema);
	free(table->relname);
	free(table->quoted_relname);
	free(table);
}

bool
table_has_index_expressions(const Table *table, Connection *connection,
							bool *has, LoadError *err)
{
	static const char sql[] =
		"SELECT FROM pg_catalog.pg_index WHERE indrelid" EQ "ANY " TABLE_TREE
		" AND (indexprs IS NOT NULL OR indpred IS NOT NULL) LIMIT 1";
	PGresult *result =
		connection_query(connection, sql, 1, &TEXT_PARAM(table->oid_text), err);

	*has = PQntuples(result) > 0;
	PQclear(result);
	return result != NULL;
}

/* Does a result of types_sql show the columns that "table" has? */
static bool
types_are_unchanged(const Table *table, const PGresult *result)
{
	bool same = PQntuples(result) == table->ncolumns;

	for (int i = 0; same && i < table->ncolumns; i++)
		same = strcmp(PQgetvalue(result, i, 0), table->columns[i].name) == 0 &&
			   strtoul(PQgetvalue(result, i, 1), NULL, 10) ==
				   table->columns[i].type &&
			   strtol(PQgetvalue(result, i, 2), NULL, 10) ==
				   table->columns[i].typmod;
	return same;
}

bool
table_check_unchanged(const Table *table, Connection *connection,
					  LoadError *err)
{
	PGresult *result = connection_query(connection, types_sql, 1,
										&TEXT_PARAM(table->name), err);
	bool ok = result != NULL && (types_are_unchanged(table, result) ||
								 table_report_change(table, err));

	PQclear(result);
	return ok;
}

bool
table_report_change(const Table *table, LoadError *err)
{
	error_set(err, "table %s was altered while the load waited for it",
			  table->name);
	error_hint(err, "Run the load again.");
	return false;
}

void
table_report_null(const Table *table, const char *relation, int column,
				  LoadError *err)
{
	error_set(
		err,
		"null value in column \"%s\" of relation \"%s\" violates not-null constraint",
		table->input_columns[column].name, relation);
	error_sqlstate(err, SQLSTATE_NOT_NULL);
}
