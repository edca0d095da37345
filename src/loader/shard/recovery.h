/*
 * recovery.h
 *	  Settle the prepared transactions that a table's earlier loads have left.
 */
#ifndef BULKFILL_RECOVERY_H
#define BULKFILL_RECOVERY_H

#include "loader/commit/leftovers.h"
#include "loader/run/run.h"

/*
 * Do that for all of the table's partition tree, on its nodes and on the
 * leader's server, and fill in a zeroed Recovery.  The leader is in no
 * transaction.  If any may be left, the error has OUTCOME_UNKNOWN.
 */
extern bool recovery_run(Connection *leader, const Table *table,
						 Recovery *recovery, LoadError *err);

/*
 * The same before a load, which goes on whatever comes of it.  The user is
 * told.  A dry run settles nothing.
 */
extern void recovery_before_load(Run *run, const Table *table);

/* Append a sentence that says what was settled, and what that means. */
extern void recovery_describe(const Recovery *recovery, const Table *table,
							  Buffer *out);

#endif
