/*
 * tablelock.h
 *	  Wait for the tables' locks, in a way that holds up no index build.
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

/*
 * At the start of a compound run, lock all its targets in the order of their
 * OIDs, so that two such runs cannot deadlock.  With --truncate, then empty
 * them in one statement, which lets them refer to each other.
 */
extern bool tablelock_take_all(const TableLoad *loads, int nloads,
							   LoadError *err);

#endif
