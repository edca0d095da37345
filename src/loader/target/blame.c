/*
 * blame.c
 *	  Decide which of the server's errors --max-errors may excuse.
 *
 * This is the one rule for both methods, and it goes by SQLSTATEs alone, which
 * no language changes.  What it does not know to be a row's fault ends the
 * load: a function that is broken fails for every row, and skipping them all
 * would pass for success.
 */
#include "loader/target/blame.h"

#include <stdlib.h>

/* clang-format off */

/*
 * For each column with a default, a DO statement that evaluates it.  The value
 * is assigned to a variable, which converts it as a column does; a cast would
 * cut it short instead of failing.
 */
static const char trials_sql[] =
	"SELECT a.attnum, pg_catalog.format('DO %L', "
	"  pg_catalog.format('DECLARE v %s := %s; BEGIN END', "
	"    pg_catalog.format_type(a.atttypid, a.atttypmod), "
	"    pg_catalog.pg_get_expr(COALESCE(d.adbin, t.typdefaultbin), 0))) "
	"FROM pg_catalog.pg_attribute a "
	"JOIN pg_catalog.pg_type t ON t.oid" EQ "a.atttypid "
	"LEFT JOIN pg_catalog.pg_attrdef d "
	"  ON d.adrelid" EQ "a.attrelid AND d.adnum" EQ "a.attnum "
	"WHERE a.attrelid" EQ "$1 AND a.attgenerated" EQ "'' "
	"AND COALESCE(d.adbin, t.typdefaultbin) IS NOT NULL";

/* clang-format on */

/*
 * Does the SQLSTATE begin with one of the prefixes?  Their list ends in NULL.
 */
static bool
is_one_of(const char *sqlstate, const char *const *prefixes)
{
	for (; *prefixes != NULL; prefixes++)
		if (strncmp(sqlstate, *prefixes, strlen(*prefixes)) == 0)
			return true;
	return false;
}

/* Is the code from a class that the server leaves to its users' RAISE? */
static bool
is_users_own(const char *sqlstate)
{
	static const char *const servers[] = {"0",	"10", "2",	"3",  "40",
										  "42", "44", "5",	"72", "F0",
										  "HV", "P0", "XX", NULL};

	return sqlstate[0] != '\0' && !is_one_of(sqlstate, servers);
}

bool
blame_falls_on_row(RowError error)
{
	/* Data exceptions, NOT NULL, CHECK and partitions, RAISE and ASSERT. */
	static const char *const anywhere[] = {"22",	"23502", "23514",
										   "P0001", "P0004", NULL};

	/*
	 * Input functions also report a bad value as a syntax error, as too large
	 * or too deep, as a short message, as unsupported, or with no code at all.
	 */
	static const char *const in_value[] = {"42601", "54",	 "08P01",
										   "0A000", "XX000", NULL};

	/* The value of a regclass, and its like, may name nothing. */
	static const char *const in_name[] = {"42", "3F000", NULL};

	/* A sequence's limit and a lack of privileges are never a row's fault. */
	static const char *const never[] = {"2200H", "42501", NULL};

	if (is_one_of(error.sqlstate, never))
		return false;
	if (is_one_of(error.sqlstate, anywhere) || is_users_own(error.sqlstate))
		return true;
	return error.column != NULL && !error.nested &&
		   (is_one_of(error.sqlstate, in_value) ||
			(error.column->names_objects &&
			 is_one_of(error.sqlstate, in_name)));
}

const char **
blame_list_default_trials(const Table *table, Connection *connection,
						  Allocations *owned, LoadError *err)
{
	PGresult *result = connection_query(connection, trials_sql, 1,
										&TEXT_PARAM(table->oid_text), err);
	const char **trials;

	if (result == NULL)
		return NULL;
	trials =
		allocations_add(owned, memory_alloc(table->ncolumns, sizeof(char *)));
	for (int i = 0; i < PQntuples(result); i++)
	{
		long attnum = strtol(PQgetvalue(result, i, 0), NULL, 10);

		if (attnum <= table->ncolumns)
			trials[attnum - 1] =
				allocations_add(owned, memory_strdup(PQgetvalue(result, i, 1)));
	}
	PQclear(result);
	return trials;
}

bool
blame_try_default(Connection *connection, const char *trial,
				  const char *sqlstate, bool *excusable, LoadError *err)
{
	LoadError failure;

	if (!connection_execute(connection, "SAVEPOINT trial", err))
		return false;
	if (!connection_execute(connection, trial, &failure))
		*excusable &= strcmp(failure.sqlstate, sqlstate) != 0;
	return connection_execute(connection, "ROLLBACK TO trial; RELEASE trial",
							  err);
}
