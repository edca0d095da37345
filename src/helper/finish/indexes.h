/*
 * indexes.h
 *	  Bring a target's indexes up to date, enforcing their constraints.
 */
#ifndef BULKFILL_INDEXES_H
#define BULKFILL_INDEXES_H

#include "helper/core/load.h"

/*
 * Get a target's new rows into all its indexes.  These are rebuilt after a
 * load into new storage, or after a large, exclusive append if they can be
 * locked at once; otherwise the rows are inserted one by one.
 */
extern void indexes_update(const Load *load, const LoadTarget *target,
						   Relation rel);

#endif
