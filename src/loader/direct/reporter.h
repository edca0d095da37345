/*
 * reporter.h
 *	  Keep a direct load's figures in pg_stat_progress_copy up to date.
 */
#ifndef BULKFILL_REPORTER_H
#define BULKFILL_REPORTER_H

#include "loader/run/run.h"

typedef struct Reporter Reporter;

/* Start reporting on the leader.  Returns NULL if no thread can be had. */
extern Reporter *reporter_start(const TableLoad *load);

/* Send the last figures, and free the reporter.  Accepts NULL. */
extern void reporter_stop(Reporter *reporter);

#endif
