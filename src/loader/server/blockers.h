/*
 * blockers.h
 *	  Say who holds the lock that a connection waits for.
 */
#ifndef BULKFILL_BLOCKERS_H
#define BULKFILL_BLOCKERS_H

#include "loader/server/connection.h"

/* For SQL: what blockers_describe shows of "a", a row of pg_stat_activity. */
#define BLOCKER_COLUMNS "a.usename, COALESCE(a.state, a.backend_type), a.query "

/*
 * Append words for a result's first row: a process id, and then
 * BLOCKER_COLUMNS.
 */
extern void blockers_describe(const PGresult *result, Buffer *out);

/*
 * Tell the display that the waiter is about to ask for a table's lock.  If it
 * has to wait, the display says for whom; that is asked on a clone of the
 * leader.
 */
extern void blockers_await_lock(const Connection *leader,
								const Connection *waiter);

#endif
