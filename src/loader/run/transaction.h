/*
 * transaction.h
 *	  The run's transaction: on the leader, or in branches on other connections.
 */
#ifndef BULKFILL_TRANSACTION_H
#define BULKFILL_TRANSACTION_H

#include "loader/run/run.h"

/*
 * Make the state for a transaction on the leader, without beginning it.  A
 * lock_timeout_ms of -1 leaves the session's lock_timeout as it is.
 */
extern Transaction *transaction_create(Connection *leader, int lock_timeout_ms);

/* Free the state, after transaction_end.  Accepts NULL. */
extern void transaction_free(Transaction *transaction);

/* Run BEGIN on the leader, with --lock-timeout in force. */
extern bool transaction_begin(Transaction *transaction, LoadError *err);

/* Commit the leader, its branches or both, as the comments below say. */
extern bool transaction_commit(Transaction *transaction, LoadError *err);

/* Roll back whatever is not committed, and close the branches' connections. */
extern void transaction_end(Transaction *transaction);

/*
 * Run a query on the leader before the transaction begins.  It waits for a lock
 * only as long as the transaction would.  The caller clears the result.
 */
extern PGresult *transaction_query_ahead(Transaction *transaction,
										 const char *sql, int nparams,
										 const Param *params, LoadError *err);

/* Note that the leader's transaction id is in flushed WAL; see commit.h. */
extern void transaction_note_xid_logged(Transaction *transaction);

/*
 * Have the leader, which has begun, commit together with the branches that are
 * added from now on; or take that back, if one cannot be prepared.  Otherwise
 * branches commit one after another, and the leader not at all.
 */
extern bool transaction_use_two_phases(Transaction *transaction,
									   const Table *table, LoadError *err);
extern void transaction_forgo_two_phases(Transaction *transaction);

/*
 * Begin a branch, add it to the transaction, and ask whether there are any.
 *
 * A branch is a transaction on another connection: that of a worker of
 * parallel-copy, or one to a server of shards.  Any thread may begin one, and
 * add it once it is of use.  The transaction then owns that connection.
 */
extern bool transaction_begin_on(const Transaction *transaction,
								 Connection *connection, LoadError *err);
extern void transaction_add_branch(Transaction *transaction,
								   Connection *connection);
extern bool transaction_has_branches(const Transaction *transaction);

/* Return the branches, or else the leader. */
extern Connection *const *transaction_members(const Transaction *transaction,
											  int *count);

#endif
