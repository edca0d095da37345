/*
 * orphans.h
 *	  Find the staged rows whose foreign keys refer to no row.
 */
#ifndef BULKFILL_ORPHANS_H
#define BULKFILL_ORPHANS_H

#include "loader/merge/state.h"

/*
 * Carry out --on-orphan=skip, if it was given: set aside the rows that would
 * have no parent once the group is merged.
 */
extern bool orphans_set_aside(Group group, LoadError *err);

/*
 * Give the server's error on a foreign key the first line that has the value
 * which it shows, if there is one.  The transaction must be usable.
 */
extern void orphans_locate(Group group, const ErrorOrigin *origin,
						   LoadError *err);

#endif
