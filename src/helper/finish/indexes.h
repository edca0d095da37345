/*
 * indexes.h
 *	  Bring a target's indexes up to date, enforcing their constraints.
 */
#ifndef BULKFILL_INDEXES_H
#define BULKFILL_INDEXES_H

#include "helper/core/load.h"

extern void indexes_update(const Load *load, const LoadTarget *target,
						   Relation rel);

#endif
