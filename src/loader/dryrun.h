/*
 * dryrun.h
 *	  The sink of --dry-run, which checks the rows and stores nothing.
 */
#ifndef BULKFILL_DRYRUN_H
#define BULKFILL_DRYRUN_H

#include "loader/driver.h"

/* Its methods only try the rows, and its transaction is never committed. */
extern const Sink dry_run_sink;

#endif
