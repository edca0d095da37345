/*
 * sharded.h
 *	  The direct method for a table whose rows other servers hold.
 */
#ifndef BULKFILL_SHARDED_H
#define BULKFILL_SHARDED_H

#include "loader/run/method.h"

extern const Method sharded_method;
extern const Method sharded_trial_method; /* for a dry run */

#endif
