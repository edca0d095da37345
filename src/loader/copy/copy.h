/*
 * copy.h
 *	  The COPY method, whose workers take turns at one stream on the leader.
 */
#ifndef BULKFILL_COPY_H
#define BULKFILL_COPY_H

#include "loader/run/method.h"

extern const Method copy_method;

/* For a dry run: both copy into a temporary table, on the leader. */
extern const Method copy_trial_method;
extern const Method parallel_copy_trial_method;

#endif
