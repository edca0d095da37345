/*
 * recovery.h
 *	  Settle the prepared transactions that a table's earlier loads have left.
 */
#ifndef BULKFILL_RECOVERY_H
#define BULKFILL_RECOVERY_H

#include "loader/commit/prepared.h"
#include "loader/run/run.h"

/*
 * Do that on the table's nodes, if it has any, and then on the leader's server.
 * The leader is in no transaction.  If any may be left, the error has
 * OUTCOME_UNKNOWN.
 */
extern bool recovery_run(Connection *leader, const Table *table,
						 Recovery *recovery, LoadError *err);

/*
 * The same before a load, which goes on whatever comes of it.  The user is
 * told.
 */
extern void recovery_before_load(Run *run, const Table *table);

/* Append a sentence that says what was settled, and what that means. */
extern void recovery_describe(const Recovery *recovery, const Table *table,
							  Buffer *out);

#endif
