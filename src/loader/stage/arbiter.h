/*
 * arbiter.h
 *	  Choose the unique key by which a merge tells that two rows are the same.
 */
#ifndef BULKFILL_ARBITER_H
#define BULKFILL_ARBITER_H

#include "loader/stage/state.h"

/*
 * Read the target's keys, and set merge->key as the options ask.  Fails if the
 * table has no key that serves.  merge->columns must be filled in.
 */
extern bool arbiter_choose(Merge *merge, LoadError *err);

#endif
