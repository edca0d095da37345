/*
 * standoff.c
 *	  Break the deadlocks that run through several servers.
 *
 * We may wait for a transaction on one node while it waits for us on another,
 * and neither server sees a circle.  Its sessions are known by a common
 * "owner": the process on the coordinator that they work for.  Citus has that
 * in their names, and another load in an advisory lock.  postgres_fdw shows
 * none, and its own transactions would wait for each other in the same way.
 */
#include "loader/shard/standoff.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/ticker.h"
#include "base/vector.h"

#define INTERVAL_MS 1000

/* The first key of our advisory locks, which spells "bulk". */
#define SIGNATURE "1651862635"

/*
 * List the owners of the sessions that process $1 waits for, directly or not,
 * and of those that wait for it.  $2 says that this is the coordinator.
 */
/* clang-format off */
static const char owners_sql[] =
	"WITH RECURSIVE waits AS MATERIALIZED (SELECT pid, blocker FROM pg_catalog.pg_locks, "
	"  pg_catalog.unnest(pg_catalog.pg_blocking_pids(pid)) blocker "
	"  WHERE NOT granted AND NOT locktype" EQ "ANY ('{extend,page,spectoken,frozenid}')), "
	"ahead (pid) AS (SELECT blocker FROM waits WHERE pid" EQ "$1 "
	"  UNION SELECT blocker FROM waits JOIN ahead USING (pid)), "
	"behind (blocker) AS (SELECT pid FROM waits WHERE blocker" EQ "$1 "
	"  UNION SELECT pid FROM waits JOIN behind USING (blocker)) "
	"SELECT is_ahead, COALESCE((SELECT pg_catalog.max(objid)::pg_catalog.int8 FROM pg_catalog.pg_locks l "
	"    WHERE l.pid" EQ "s.pid AND locktype" EQ "'advisory' AND classid" EQ SIGNATURE "), "
	"  (SELECT pg_catalog.substring(application_name, '^citus_.* gpid=[0-9]*([0-9]{10})$')::pg_catalog.int8 "
	"    FROM pg_catalog.pg_stat_get_activity(s.pid)), "
	"  CASE WHEN $2 THEN s.pid END, 0) "
	"FROM (SELECT true, pid FROM ahead UNION SELECT false, blocker FROM behind) s (is_ahead, pid)";
/* clang-format on */

typedef struct Post
{
	const Connection *watched;
	Connection *own; /* NULL until it is needed */
} Post;

typedef VECTOR(long) Owners;

/*
 * Until standoff_stop, only the ticker's thread uses the fields after "ticker".
 */
struct Standoff
{
	Ticker *ticker;
	int nposts;
	Post *posts;
	long suspect; /* the owner that the last check found on both sides, or 0 */
	long culprit;
};

bool
standoff_sign(Connection *node, const Connection *leader, LoadError *err)
{
	return connection_executef(
		node, err,
		"SELECT pg_catalog.pg_advisory_xact_lock_shared(" SIGNATURE ", %d)",
		connection_pid(leader));
}

/*
 * Add the known owners around one of our connections, if its server can be
 * asked.
 */
static void
look_around(Post *post, Owners *ahead, Owners *behind)
{
	PGresult *found = NULL;
	LoadError ignored;
	char pid[12];

	snprintf(pid, sizeof(pid), "%d", connection_pid(post->watched));
	if (post->own == NULL &&
		(post->own = connection_clone(post->watched, &ignored)) != NULL)
		connection_shield(post->own);
	if (post->own != NULL)
		found = connection_query(
			post->own, owners_sql, 2,
			(Param[]){TEXT_PARAM(pid),
					  BOOL_PARAM(!connection_is_elsewhere(post->own))},
			&ignored);
	for (int i = 0; i < PQntuples(found); i++)
	{
		Owners *side = *PQgetvalue(found, i, 0) == 't' ? ahead : behind;

		vector_push(side, strtol(PQgetvalue(found, i, 1), NULL, 10));
	}
	PQclear(found);
}

/*
 * The servers are not asked at one instant, so it takes two checks to be sure.
 */
static void
check(void *arg)
{
	Standoff *self = arg;
	Owners ahead = {0};
	Owners behind = {0};
	long suspect = 0;

	vector_push(&behind, connection_pid(self->posts[0].watched));
	for (int i = 0; i < self->nposts; i++)
		look_around(&self->posts[i], &ahead, &behind);
	for (size_t i = 0; i < ahead.count; i++)
		for (size_t n = 0; n < behind.count; n++)
			if (ahead.items[i] == behind.items[n] && ahead.items[i] > suspect)
				suspect = ahead.items[i];
	if (suspect != 0 && suspect == self->suspect)
	{
		self->culprit = suspect;
		connection_cancel(ALL_CONNECTIONS);
	}
	self->suspect = suspect;
	vector_free(&ahead);
	vector_free(&behind);
}

Standoff *
standoff_start(Connection *const *connections, int count, LoadError *err)
{
	Standoff *self = memory_alloc(1, sizeof(Standoff));

	self->nposts = count;
	self->posts = memory_alloc(count, sizeof(Post));
	for (int i = 0; i < count; i++)
		self->posts[i].watched = connections[i];
	if ((self->ticker = ticker_start(INTERVAL_MS, check, self, err)) != NULL)
		return self;
	standoff_stop(self, err);
	return NULL;
}

void
standoff_stop(Standoff *standoff, LoadError *err)
{
	if (standoff == NULL)
		return;
	ticker_stop(standoff->ticker);
	if (standoff->culprit != 0)
	{
		error_set(
			err,
			"deadlock detected between the load and process %ld of the coordinator",
			standoff->culprit);
		error_detail(err, "Each waits for the other, on different servers.");
		error_hint(err, "Run the load again once that transaction has ended.");
		error_sqlstate(err, SQLSTATE_DEADLOCK);
	}
	for (int i = 0; i < standoff->nposts; i++)
		connection_close(standoff->posts[i].own);
	free(standoff->posts);
	free(standoff);
}
