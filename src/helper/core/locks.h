/*
 * locks.h
 *	  Take locks that a load can do without.
 */
#ifndef BULKFILL_LOCKS_H
#define BULKFILL_LOCKS_H

#include "nodes/pg_list.h"
#include "storage/lockdefs.h"

/* Lock all the relations or none, without waiting. */
extern bool locks_try_all(List *relids, LOCKMODE lockmode);

/*
 * Does another transaction hold a lock that conflicts with this mode, on any
 * of the relations?
 */
extern bool locks_held_by_others(const List *relids, LOCKMODE lockmode);

/* Release one lock of this mode on each relation. */
extern void locks_release_all(const List *relids, LOCKMODE lockmode);

#endif
