/*
 * trialtable.h
 *	  A temporary table with the target's name and columns, for trial COPYs.
 */
#ifndef BULKFILL_TRIALTABLE_H
#define BULKFILL_TRIALTABLE_H

#include "loader/target/table.h"

/*
 * Create the trial table, and append its qualified name to *name.  The leader
 * must be in a transaction that will be rolled back.  The table gets those
 * partitions, defaults, and NOT NULL and CHECK constraints that are certain to
 * judge the input's rows as the target would.
 */
extern bool trialtable_create(const Table *table, const Reader *reader,
							  Connection *leader, Buffer *name, LoadError *err);

/*
 * The same with the columns alone, and on another connection.  The catalog is
 * still read on the leader, whose locks might keep the other waiting.
 */
extern bool trialtable_create_bare(const Table *table, const Reader *reader,
								   Connection *leader, Connection *other,
								   Buffer *name, LoadError *err);

#endif
