/*
 * recheck.h
 *	  Test the rows of a partition that changed before the load had locked it.
 */
#ifndef BULKFILL_RECHECK_H
#define BULKFILL_RECHECK_H

#include "helper/core/load.h"

/*
 * If the target may have changed, raise an error for a new row that breaks a
 * NOT NULL, CHECK or partition constraint which it has now.
 */
extern void recheck_if_changed(const Load *load, const LoadTarget *target,
							   Relation rel);

#endif
