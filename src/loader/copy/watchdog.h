/*
 * watchdog.h
 *	  Break parallel-copy's deadlocks, which the server cannot see.
 *
 * A worker that meets another's uncommitted key waits for that one's commit,
 * which we hold back until all have finished.
 */
#ifndef BULKFILL_WATCHDOG_H
#define BULKFILL_WATCHDOG_H

#include "loader/server/connection.h"

typedef struct Watchdog Watchdog;

/* Start the thread, which has the connection to itself until it is stopped. */
extern Watchdog *watchdog_start(Connection *connection, LoadError *err);

/* Add a worker's connection to those watched.  Any thread may call this. */
extern void watchdog_add(Watchdog *watchdog, const Connection *worker);

/*
 * Stop the thread, and free the watchdog.  Returns false, with the reason, if
 * it has cancelled the workers.
 */
extern bool watchdog_stop(Watchdog *watchdog, LoadError *err);

#endif
