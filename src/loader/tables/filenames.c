/*
 * filenames.c
 *	  Find the table that a file or a folder is named for.
 *
 * The name is TABLE or SCHEMA.TABLE, with any suffixes that say how the file is
 * written or which part it is.  No other suffix is passed over, so that neither
 * orders.sql nor orders.csv.bak is loaded by accident.
 */
#include "loader/tables/filenames.h"

#include <stdlib.h>
#include <strings.h>

#include "base/ascii.h"
#include "input/columns/labels.h"

/*
 * List the users' tables that $1 may stand for, if $2 or more of its parts are
 * kept.  Letters may be in another case, unless some table has them as they
 * are.
 */
/* clang-format off */
static const char tables_sql[] =
	"WITH stems (stem) AS (SELECT pg_catalog.array_to_string(parts[1:n], '.') "
	"  FROM pg_catalog.string_to_array($1, '.') parts, "
	"  pg_catalog.generate_series($2::pg_catalog.int4, pg_catalog.cardinality(parts)) n), "
	"names AS (SELECT pg_catalog.format('%I.%I', nspname, relname) AS name, written "
	"  FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace s ON s.oid" EQ "relnamespace, "
	"  LATERAL (VALUES (pg_catalog.concat(nspname, '.', relname)), "
	"    (CASE WHEN pg_catalog.pg_table_is_visible(c.oid) THEN relname END)) w (written) "
	"  WHERE relkind" EQ "ANY ('{r,p,v,f}') AND c.oid OPERATOR(pg_catalog.>=) 16384) "
	"SELECT DISTINCT written" EQ "stem, name FROM names "
	"JOIN stems ON pg_catalog.lower(written)" EQ "pg_catalog.lower(stem COLLATE pg_catalog.\"C\") "
	"ORDER BY 1 DESC, 2";
/* clang-format on */

/* Is this part of a name a number, or a suffix that we know? */
static bool
is_suffix(const char *part, size_t len)
{
	static const char *const known[] = {
		"csv", "tsv",  "psv",	   "tab",	 "txt",	   "text",	  "tbl",
		"dat", "copy", "pgcopy",   "bin",	 "binary", "gz",	  "gzip",
		"zst", "zstd", "rejected", "xz",	 "bz2",	   "lz4",	  "zip",
		"tar", "tgz",  "jsonl",	   "ndjson", "json",   "parquet", "snappy"};

	for (size_t i = 0; i < lengthof_array(known); i++)
		if (strlen(known[i]) == len && strncasecmp(part, known[i], len) == 0)
			return true;
	return len > 0 && count_digits(part, part + len) == len;
}

/*
 * Count a name's parts, between its periods, up to the last that is no suffix.
 */
static int
count_stem_parts(const char *name)
{
	int nparts = 1;
	int count = 1;

	for (const char *dot = name; (dot = strchr(dot, '.')) != NULL;)
	{
		dot++;
		nparts++;
		if (!is_suffix(dot, strcspn(dot, ".")))
			count = nparts;
	}
	return count;
}

/* Do the work of filename_find_table, for a name as it is written. */
static bool
find_table(Connection *connection, const char *name, Buffer *table,
		   LoadError *err)
{
	char nparts[12];
	PGresult *found;
	bool ok;

	snprintf(nparts, sizeof(nparts), "%d", count_stem_parts(name));
	found =
		connection_query(connection, tables_sql, 2,
						 (Param[]){TEXT_PARAM(name), TEXT_PARAM(nparts)}, err);
	ok = found != NULL;
	if (PQntuples(found) > 1 &&
		*PQgetvalue(found, 0, 0) == *PQgetvalue(found, 1, 0))
	{
		ok = error_set(err, "\"%s\" could name table %s or table %s", name,
					   PQgetvalue(found, 0, 1), PQgetvalue(found, 1, 1));
		error_hint(err, "Give it as TABLE=PATH.");
	}
	else if (PQntuples(found) > 0)
		buffer_printf(table, "%s", PQgetvalue(found, 0, 1));
	PQclear(found);
	return ok;
}

/* Is a name in snake_case that of a part, as in part-00007 or data_0? */
static bool
is_name_of_part(const char *name)
{
	size_t len = strncmp(name, "part", 4) == 0 || strncmp(name, "data", 4) == 0
					 ? 4 + (name[4] == '_')
					 : 0;

	return len > 0 ? is_digit(name[len]) || name[len] == '\0'
				   : name[strspn(name, "0123456789_")] == '\0';
}

bool
filename_make_table(Connection *connection, const char *name, Buffer *table,
					LoadError *err)
{
	bool is_utf8 = strcmp(PQparameterStatus(connection_handle(connection),
											"client_encoding"),
						  "UTF8") == 0;
	const char *dot = strchr(name, '.');
	const char *end = name;
	PGresult *schema = NULL;
	Buffer snake = {0};

	for (int n = count_stem_parts(name); n > 0; n--)
		end += (end > name) + strcspn(end + (end > name), ".");
	if (dot != NULL && dot < end)
	{
		char *first = memory_strndup(name, (size_t) (dot - name));

		schema = connection_query(
			connection,
			"SELECT pg_catalog.quote_ident(nspname) "
			"FROM pg_catalog.pg_namespace WHERE nspname" EQ "$1",
			1, &TEXT_PARAM(first), err);
		free(first);
		if (schema == NULL)
			return false;
	}
	if (PQntuples(schema) > 0)
		name = dot + 1;
	labels_write_snake_case((View){name, (size_t) (end - name)}, is_utf8,
							&snake);

	/* No name in snake_case has a quote. */
	if (!is_name_of_part(snake.data))
		buffer_printf(table, "%s%s\"%s\"",
					  PQntuples(schema) > 0 ? PQgetvalue(schema, 0, 0) : "",
					  PQntuples(schema) > 0 ? "." : "", snake.data);
	buffer_free(&snake);
	PQclear(schema);
	return true;
}

bool
filename_find_table(Connection *connection, const char *name, Buffer *table,
					LoadError *err)
{
	Buffer made = {0};
	PGresult *found = NULL;
	bool ok = find_table(connection, name, table, err);

	/* The table may have the name that --create gives. */
	if (ok && table->len == 0 && count_stem_parts(name) == 1)
		ok = filename_make_table(connection, name, &made, err);
	if (ok && made.len > 0)
		ok = (found = connection_query(
				  connection,
				  "SELECT FROM pg_catalog.pg_class WHERE oid" EQ
				  "pg_catalog.to_regclass($1)::pg_catalog.oid "
				  "AND relkind" EQ
				  "ANY ('{r,p}') AND oid OPERATOR(pg_catalog.>=) 16384",
				  1, &TEXT_PARAM(made.data), err)) != NULL;
	if (PQntuples(found) > 0)
		buffer_printf(table, "%s", made.data);
	PQclear(found);
	buffer_free(&made);
	return ok;
}
