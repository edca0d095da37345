/*
 * tablelock.c
 *	  Wait for the table's lock, in a way that holds up no index build.
 *
 * CREATE INDEX CONCURRENTLY keeps a strong lock from us, and then waits for
 * every older snapshot.  A statement that waited for the lock with a snapshot
 * would deadlock with it.  LOCK TABLE has none, provided that it need not read
 * the catalog.  So each statement locks one relation, which an earlier query
 * has brought into the session's caches.
 */
#include "loader/run/tablelock.h"

#include <unistd.h>

#include "loader/run/appname.h"
#include "loader/server/blockers.h"
#include "loader/run/interrupt.h"

#define SETTLE_INTERVAL_US 10000

/*
 * List the partitions of table $1 that we may lock, parents first, and lock
 * none.
 */
/* clang-format off */
static const char partitions_sql[] =
	"WITH RECURSIVE tree (relid, level) AS (SELECT $1::pg_catalog.oid, 0 UNION ALL "
	"  SELECT inhrelid, level OPERATOR(pg_catalog.+) 1 "
	"  FROM pg_catalog.pg_inherits JOIN tree ON inhparent" EQ "relid) "
	"SELECT name FROM tree JOIN pg_catalog.pg_class c ON c.oid" EQ "relid, "
	"  pg_catalog.format('%s.%I', c.relnamespace::pg_catalog.regnamespace, c.relname) name "
	"WHERE level OPERATOR(pg_catalog.>) 0 AND CASE WHEN " TABLE_MAY_LOCK
	"  THEN pg_catalog.to_regclass(name)::pg_catalog.oid" EQ "relid END "
	"ORDER BY level, relid";

/*
 * Find an invalid index of table $1 whose catalog row an open transaction has
 * changed.
 */
static const char unsettled_sql[] =
	"SELECT FROM pg_catalog.pg_index i WHERE CASE WHEN NOT indisvalid THEN "
	"  indrelid" EQ "ANY " TABLE_TREE " AND EXISTS ("
	"    SELECT FROM pg_catalog.pg_locks WHERE transactionid" EQ "i.xmax) END";
/* clang-format on */

/* Send the statement that locks one relation, without waiting for it. */
static bool
send_lock(const TableLoad *load, const char *name, LoadError *err)
{
	Buffer sql = {0};
	bool ok;

	buffer_printf(&sql, "LOCK TABLE ONLY %s IN %s EXCLUSIVE MODE", name,
				  load->run->options->truncate ? "ACCESS" : "SHARE ROW");
	ok = connection_send(load->run->leader, sql.data, 0, NULL, err);
	buffer_free(&sql);
	return ok;
}

/* Lock the partitions of a table whose own lock keeps their list as it is. */
static bool
lock_partitions(const TableLoad *load, LoadError *err)
{
	PGresult *names = connection_query(load->run->leader, partitions_sql, 1,
									   &TEXT_PARAM(load->table->oid_text), err);
	bool ok = names != NULL;

	for (int i = 0; ok && i < PQntuples(names); i++)
		ok = send_lock(load, PQgetvalue(names, i, 0), err);
	PQclear(names);
	return ok;
}

/*
 * Wait for the commit of an index build that has just let us have the lock.  It
 * does so a moment too early: to rebuild that index now would fail with "tuple
 * concurrently updated".
 */
static bool
await_index_builds(const TableLoad *load, LoadError *err)
{
	for (;;)
	{
		PGresult *found =
			connection_query(load->run->leader, unsettled_sql, 1,
							 &TEXT_PARAM(load->table->oid_text), err);
		int count = PQntuples(found);

		PQclear(found);
		if (found == NULL || !interrupt_check(err))
			return false;
		if (count == 0)
			return true;
		usleep(SETTLE_INTERVAL_US);
	}
}

bool
tablelock_begin(const TableLoad *load, LoadError *err)
{
	Connection *leader = load->run->leader;

	if (!appname_show(load, leader, PHASE_LOCK, err))
		return false;
	blockers_await_lock(leader, leader);
	if (!options_exclude_writers(load->run->options) || !load->table->may_lock)
		return true;
	return send_lock(load, load->table->name, err) &&
		   (load->table->kind != 'p' || lock_partitions(load, err)) &&
		   await_index_builds(load, err);
}
