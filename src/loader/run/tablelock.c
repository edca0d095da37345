/*
 * tablelock.c
 *	  Wait for the tables' locks, in a way that holds up no index build.
 *
 * CREATE INDEX CONCURRENTLY keeps a strong lock from us, and then waits for
 * every older snapshot.  A statement that waited for the lock with a snapshot
 * would deadlock with it.  LOCK TABLE has none, provided that it need not read
 * the catalog.  So each statement locks one relation, which an earlier query
 * has brought into the session's caches.
 */
#include "loader/run/tablelock.h"

#include <stdlib.h>
#include <unistd.h>

#include "loader/run/appname.h"
#include "loader/server/blockers.h"
#include "loader/server/interrupt.h"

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

/* A table to be locked against its writers, or with "truncate" its readers. */
typedef struct Request
{
	Connection *leader;
	const Table *table;
	bool truncate;
} Request;

/* Send the statement that locks one relation, without waiting for it. */
static bool
send_lock(const Request *request, const char *name, LoadError *err)
{
	Buffer sql = {0};
	bool ok;

	buffer_printf(&sql, "LOCK TABLE ONLY %s IN %s EXCLUSIVE MODE", name,
				  request->truncate ? "ACCESS" : "SHARE ROW");
	ok = connection_send(request->leader, sql.data, 0, NULL, err);
	buffer_free(&sql);
	return ok;
}

/* Lock the partitions of a table whose own lock keeps their list as it is. */
static bool
lock_partitions(const Request *request, LoadError *err)
{
	PGresult *names =
		connection_query(request->leader, partitions_sql, 1,
						 &TEXT_PARAM(request->table->oid_text), err);
	bool ok = names != NULL;

	for (int i = 0; ok && i < PQntuples(names); i++)
		ok = send_lock(request, PQgetvalue(names, i, 0), err);
	PQclear(names);
	return ok;
}

/*
 * Wait for the commit of an index build that has just let us have the lock.  It
 * does so a moment too early: to rebuild that index now would fail with "tuple
 * concurrently updated".
 */
static bool
await_index_builds(const Request *request, LoadError *err)
{
	for (;;)
	{
		PGresult *found =
			connection_query(request->leader, unsettled_sql, 1,
							 &TEXT_PARAM(request->table->oid_text), err);
		int count = PQntuples(found);

		PQclear(found);
		if (found == NULL || !interrupt_check(err))
			return false;
		if (count == 0)
			return true;
		usleep(SETTLE_INTERVAL_US);
	}
}

/* Lock a table and its partitions, as far as the role may run LOCK TABLE. */
static bool
exclude_others(Request request, LoadError *err)
{
	return !request.table->may_lock ||
		   (send_lock(&request, request.table->name, err) &&
			(request.table->kind != 'p' || lock_partitions(&request, err)) &&
			await_index_builds(&request, err));
}

/* Tell the user and other sessions that the leader may wait for a table. */
static bool
show_wait(const TableLoad *load, LoadError *err)
{
	Connection *leader = load->run->leader;

	if (!appname_show(load, leader, PHASE_LOCK, err))
		return false;
	blockers_await_lock(leader, leader);
	return true;
}

bool
tablelock_begin(const TableLoad *load, LoadError *err)
{
	const Run *run = load->run;

	return show_wait(load, err) &&
		   (run->is_compound || !options_exclude_writers(&load->options) ||
			exclude_others(
				(Request){run->leader, load->table, load->options.truncate},
				err));
}

/* Take the lock that the run's options call for on one of its targets. */
static bool
lock_target(const TableLoad *load, LoadError *err)
{
	const Run *run = load->run;
	const Table *target = load->target;
	bool exclusive = options_exclude_writers(run->options);

	if (!show_wait(load, err))
		return false;
	if (exclusive && target->may_lock)
		return exclude_others(
			(Request){run->leader, target, run->options->truncate}, err);
	if (run->options->dry_run || !target->may_share)
		return true;

	/* A method would take the stronger lock by itself, but a merge does not. */
	return connection_executef(
		run->leader, err, "LOCK TABLE ONLY %s IN %sROW EXCLUSIVE MODE",
		target->name, exclusive && load->is_staged ? "SHARE " : "");
}

/* Order pointers to loads by their targets' OIDs, for qsort. */
static int
compare_oids(const void *left, const void *right)
{
	Oid a = (*(const TableLoad *const *) left)->target->oid;
	Oid b = (*(const TableLoad *const *) right)->target->oid;

	return (a > b) - (a < b);
}

bool
tablelock_take_all(const TableLoad *loads, int nloads, LoadError *err)
{
	const Run *run = loads[0].run;
	const TableLoad **sorted = memory_alloc(nloads, sizeof(void *));
	Buffer truncate = {0};
	bool ok = true;

	for (int i = 0; i < nloads; i++)
		sorted[i] = &loads[i];
	qsort(sorted, nloads, sizeof(void *), compare_oids);
	for (int i = 0; ok && i < nloads; i++)
	{
		ok = lock_target(sorted[i], err);
		buffer_printf(&truncate, "%s %s%s", i == 0 ? "TRUNCATE" : ",",
					  sorted[i]->target->only, sorted[i]->target->name);
	}
	if (ok && run->options->truncate && !run->options->dry_run)
		ok = connection_execute(run->leader, truncate.data, err);
	progress_set_phase(PHASE_START);
	buffer_free(&truncate);
	free(sorted);
	return ok;
}
