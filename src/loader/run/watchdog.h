/*
 * watchdog.h
 *	  Break the deadlocks that the server cannot see.
 */
#ifndef BULKFILL_WATCHDOG_H
#define BULKFILL_WATCHDOG_H

#include "loader/run/run.h"

typedef struct Watchdog Watchdog;

/* Start watching all of the run's connections.  Returns NULL on failure. */
extern Watchdog *watchdog_start(const Run *run, LoadError *err);

/*
 * Stop and free the watchdog.  If it has cancelled a statement, this puts the
 * reason in *err, which is otherwise left alone.
 */
extern void watchdog_stop(Watchdog *watchdog, LoadError *err);

#endif
