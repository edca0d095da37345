/*
 * tablelock.h
 *	  Wait for the table's lock, in a way that holds up no index build.
 */
#ifndef BULKFILL_TABLELOCK_H
#define BULKFILL_TABLELOCK_H

#include "loader/run/run.h"

/*
 * Enter PHASE_LOCK on the leader, at the start of a method's prepare step. With
 * --truncate or --lock=exclusive, also take their lock on the table and its
 * partitions, as far as the role may run LOCK TABLE.  The method still asks
 * for the lock that it needs.
 */
extern bool tablelock_begin(const TableLoad *load, LoadError *err);

#endif
