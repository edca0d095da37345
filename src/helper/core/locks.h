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

#endif
