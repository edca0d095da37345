/*
 * blockers.h
 *	  Say who holds the lock that a connection waits for.
 */
#ifndef BULKFILL_BLOCKERS_H
#define BULKFILL_BLOCKERS_H

#include "base/memory.h"
#include "loader/server/connection.h"

/* Asks on a clone of the leader.  False if nobody does, or it cannot tell. */
extern bool blockers_describe(const Connection *leader, int pid, Buffer *out);

#endif
