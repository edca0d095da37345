/*
 * watchdog.c
 *	  Break parallel-copy's deadlocks, which the server cannot see.
 */
#include "loader/copy/watchdog.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"

#define INTERVAL_NS 250000000

/*
 * Find a worker's backend that waits for another's, or for a session that does;
 * $1 holds their process ids.  Kinds of lock that are held only briefly do not
 * count.
 */
static const char stuck_sql[] =
	"SELECT FROM pg_catalog.pg_locks l, "
	"  pg_catalog.unnest(pg_catalog.pg_blocking_pids(l.pid)) b (pid) "
	"WHERE NOT l.granted AND l.pid" EQ "ANY ($1::pg_catalog.int4[]) "
	"AND l.locktype" EQ "ANY ('{transactionid,tuple,relation,advisory}') "
	"AND (b.pid" EQ
	"ANY ($1) OR pg_catalog.pg_blocking_pids(b.pid) OPERATOR(pg_catalog.&&) $1)";

struct Watchdog
{
	Connection *connection;
	pthread_t thread;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t stopped;
	bool stopping;
	Buffer pids; /* with commas between them */
	bool failed;
	LoadError error;
};

/*
 * Ask the server whether any worker is stuck behind another.  Returns false,
 * with the error, if one is or if the query fails.
 */
static bool
check_workers(Watchdog *watchdog, LoadError *err)
{
	Buffer array = {0};
	PGresult *result;
	bool ok;

	buffer_printf(&array, "{0%.*s}", (int) watchdog->pids.len,
				  watchdog->pids.data);
	result = connection_query(watchdog->connection, stuck_sql, 1,
							  &TEXT_PARAM(array.data), err);
	ok = result != NULL && PQntuples(result) == 0;
	if (!ok && result != NULL)
	{
		error_set(err, "two workers are waiting for each other");
		error_detail(err,
					 "Most likely the input has the same unique key twice.");
		error_hint(err, "--method=copy names the key.");
	}
	PQclear(result);
	buffer_free(&array);
	return ok;
}

/*
 * The watchdog's thread: check the workers at each interval, until stopped.
 * Once a check has failed, it cancels the connections' statements at each
 * interval instead.
 */
static void *
watch(void *arg)
{
	Watchdog *watchdog = arg;

	pthread_mutex_lock(&watchdog->lock);
	while (!watchdog->stopping)
	{
		struct timespec until = clock_deadline(INTERVAL_NS);

		pthread_cond_timedwait(&watchdog->stopped, &watchdog->lock, &until);
		if (!watchdog->stopping && !watchdog->failed)
			watchdog->failed = !check_workers(watchdog, &watchdog->error);
		if (!watchdog->stopping && watchdog->failed)
			connection_cancel_all();
	}
	pthread_mutex_unlock(&watchdog->lock);
	return NULL;
}

static void
watchdog_free(Watchdog *watchdog)
{
	pthread_mutex_destroy(&watchdog->lock);
	pthread_cond_destroy(&watchdog->stopped);
	buffer_free(&watchdog->pids);
	free(watchdog);
}

Watchdog *
watchdog_start(Connection *connection, LoadError *err)
{
	Watchdog *watchdog = memory_alloc(1, sizeof(Watchdog));
	int failure;

	watchdog->connection = connection;
	buffer_reserve(&watchdog->pids, 1);
	pthread_mutex_init(&watchdog->lock, NULL);
	pthread_cond_init(&watchdog->stopped, NULL);
	failure = pthread_create(&watchdog->thread, NULL, watch, watchdog);
	if (failure == 0)
		return watchdog;
	error_set(err, "could not start a thread: %s", strerror(failure));
	watchdog_free(watchdog);
	return NULL;
}

void
watchdog_add(Watchdog *watchdog, const Connection *worker)
{
	pthread_mutex_lock(&watchdog->lock);
	buffer_printf(&watchdog->pids, ",%d",
				  PQbackendPID(connection_handle(worker)));
	pthread_mutex_unlock(&watchdog->lock);
}

bool
watchdog_stop(Watchdog *watchdog, LoadError *err)
{
	bool failed;

	pthread_mutex_lock(&watchdog->lock);
	watchdog->stopping = true;
	pthread_cond_signal(&watchdog->stopped);
	pthread_mutex_unlock(&watchdog->lock);
	pthread_join(watchdog->thread, NULL);

	failed = watchdog->failed;
	if (failed)
		*err = watchdog->error;
	watchdog_free(watchdog);
	return !failed;
}
