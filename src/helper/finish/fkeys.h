/*
 * fkeys.h
 *	  Check a target's new rows against its foreign keys.
 */
#ifndef BULKFILL_FKEYS_H
#define BULKFILL_FKEYS_H

#include "helper/core/load.h"

/*
 * Raise an error if a new row of the target breaks a foreign key.  Every index
 * of the load must be up to date, since a key may refer to it.
 */
extern void fkeys_check(const Load *load, const LoadTarget *target,
						Relation rel);

#endif
