/*
 * preflight.c
 *	  Wait for the target's writers, and check that an update or a sync is safe.
 */
#include "loader/merge/preflight.h"

#include <stdlib.h>

#include "loader/stage/aside.h"
#include "loader/merge/statement.h"

#define SQLSTATE_GENERATED_ALWAYS "428C9"

/* Find another transaction that may be changing table $1 or a partition. */
/* clang-format off */
static const char writers_sql[] =
	"SELECT FROM pg_catalog.pg_locks WHERE relation" EQ "ANY " TABLE_TREE
	" AND mode" EQ "'RowExclusiveLock' "
	"AND COALESCE(pid, 0) OPERATOR(pg_catalog.<>) pg_catalog.pg_backend_pid() LIMIT 1";
/* clang-format on */

/*
 * A row that seems to need no update may be about to change, and the input must
 * win over a transaction that came first.  Such a row has an xmax.
 */
bool
preflight_await_writers(const Merge *merge, bool *has_writers, LoadError *err)
{
	const Table *target = merge->target;
	PGresult *writers = connection_query(merge->leader, writers_sql, 1,
										 &TEXT_PARAM(target->oid_text), err);
	Buffer exists = {0};
	bool ok = writers != NULL;

	*has_writers |= PQntuples(writers) > 0;
	statement_write_exists(merge, merge->rows, &exists);
	if (PQntuples(writers) > 0 && !target->is_hypertable)
		ok = connection_executef(
			merge->leader, err,
			"SELECT pg_catalog.count(*) FROM (SELECT FROM %s%s t WHERE "
			"t.xmax OPERATOR(pg_catalog.<>) '0' AND %s FOR NO KEY UPDATE) locked",
			target->only, target->name, exists.data);
	PQclear(writers);
	buffer_free(&exists);
	return ok;
}

/* A key that the target has as it is written is taken to need no mending. */
bool
preflight_check_spared(Merge *merge, LoadError *err)
{
	Buffer sql = {0};
	PGresult *unknown;

	if (!merge->deletes || !merge->has_before_insert)
		return true;
	buffer_printf(
		&sql, "SELECT FROM %s s WHERE NOT EXISTS (SELECT FROM %s%s t WHERE ",
		merge->aside, merge->target->only, merge->target->name);
	key_write_match(merge->key, &sql);
	buffer_printf(&sql, ") LIMIT 1");
	unknown = connection_query(merge->leader, sql.data, 0, NULL, err);
	if (PQntuples(unknown) > 0)
		aside_forbid_deleting(
			merge, "a trigger might have changed the key of a skipped line");
	PQclear(unknown);
	buffer_free(&sql);
	return unknown != NULL;
}

/* Fail at the first staged row that differs from its target row in a column. */
static bool
check_identity(const Merge *merge, const Column *column, LoadError *err)
{
	const Table *target = merge->target;
	Buffer sql = {0};
	PGresult *first;
	bool ok;

	buffer_printf(&sql,
				  "SELECT pg_catalog.min(s." PLACE ") FROM %s s, %s%s t "
				  "WHERE t.%s OPERATOR(pg_catalog.<>) s.%s AND ",
				  merge->rows, target->only, target->name, column->quoted_name,
				  column->quoted_name);
	key_write_match(merge->key, &sql);
	first = connection_query(merge->leader, sql.data, 0, NULL, err);
	ok = first != NULL && PQgetisnull(first, 0, 0);
	if (first != NULL && !ok)
	{
		error_set(err, "cannot change identity column \"%s\"", column->name);
		error_sqlstate(err, SQLSTATE_GENERATED_ALWAYS);
		error_detail(
			err,
			"It is GENERATED ALWAYS, and the table's row with this key has another value.");
		error_column(err, column->name);
		(void) aside_locate(merge, strtoull(PQgetvalue(first, 0, 0), NULL, 10),
							err);
	}
	PQclear(first);
	buffer_free(&sql);
	return ok;
}

bool
preflight_check_identities(const Merge *merge, LoadError *err)
{
	for (int i = 0; !merge->is_emptied && i < merge->target->ncolumns; i++)
		if (merge->columns[i].is_given && merge->columns[i].is_fixed &&
			!key_has_column(merge->key, i) &&
			!check_identity(merge, &merge->target->columns[i], err))
			return false;
	return true;
}
