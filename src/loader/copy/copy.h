/*
 * copy.h
 *	  The COPY method, on one connection or on one for each worker.
 */
#ifndef BULKFILL_COPY_H
#define BULKFILL_COPY_H

#include "loader/run/method.h"

/* The first loads on the leader; the second, on a connection per worker. */
extern const Method copy_method;
extern const Method parallel_copy_method;

/* For a dry run: both copy into a temporary table, on the leader. */
extern const Method copy_trial_method;
extern const Method parallel_copy_trial_method;

#endif
