/*
 * locks.h
 *	  Take locks that a load can do without.
 */
#ifndef BULKFILL_LOCKS_H
#define BULKFILL_LOCKS_H

#include "nodes/pg_list.h"

/* Take ACCESS EXCLUSIVE on all the relations or on none, without waiting. */
extern bool locks_try_exclusive(List *relids);

#endif
