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
 * Find and lock the table of this SQL name; lockmode may be NoLock.  It is an
 * error if the role lacks the privileges.  "given" holds the attnums that the
 * input has fields for.
 */
extern Oid privileges_find_table(const char *name, const Bitmapset *given,
								 bool truncate, LOCKMODE lockmode);

/* Also open it, and refuse a role that is under row-level security there. */
extern Relation privileges_open_table(const char *name, const Bitmapset *given,
									  bool truncate, LOCKMODE lockmode);

#endif
