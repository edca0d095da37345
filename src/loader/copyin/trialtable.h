/*
 * trialtable.h
 *	  A temporary table with the target's name and columns, for trial COPYs.
 */
#ifndef BULKFILL_TRIALTABLE_H
#define BULKFILL_TRIALTABLE_H

#include "loader/target/table.h"

/*
 * Create it, within a transaction that will be rolled back, and give its name.
 * With "constrained", it gets those partitions, defaults, and NOT NULL and
 * CHECK constraints that are certain to hold the input's rows to the same
 * account.
 */
extern bool trialtable_create(const Table *table, const Reader *reader,
							  Connection *connection, bool constrained,
							  Buffer *name, LoadError *err);

#endif
