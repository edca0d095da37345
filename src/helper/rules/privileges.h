/*
 * privileges.h
 *	  Find and lock a load's table, for a role that COPY would let in.
 */
#ifndef BULKFILL_PRIVILEGES_H
#define BULKFILL_PRIVILEGES_H

#include "nodes/bitmapset.h"
#include "storage/lockdefs.h"
#include "utils/relcache.h"

/*
 * Lock and open the table of this SQL name.  It is an error if the role lacks
 * the privileges, or is subject to row-level security there.  "given" holds
 * the attnums that the input has fields for.
 */
extern Relation privileges_open_table(const char *name, const Bitmapset *given,
									  bool truncate, LOCKMODE lockmode);

#endif
