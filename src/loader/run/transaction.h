/*
 * transaction.h
 *	  The run's transaction: on the leader, or in branches on other connections.
 */
#ifndef BULKFILL_TRANSACTION_H
#define BULKFILL_TRANSACTION_H

#include "loader/run/run.h"

extern Transaction *transaction_create(Connection *leader, int lock_timeout_ms);
extern void transaction_free(Transaction *transaction);

/* For the driver: BEGIN, with --lock-timeout in force; COMMIT; and ROLLBACK of
 * whatever is left. */
extern bool transaction_begin(Transaction *transaction, LoadError *err);
extern bool transaction_commit(Transaction *transaction, LoadError *err);
extern void transaction_end(Transaction *transaction);

/* Before it begins: run a query that may wait for a lock, as long as it would.
 */
extern PGresult *transaction_query_ahead(Transaction *transaction,
										 const char *sql, int nparams,
										 const Param *params, LoadError *err);

/* The leader's transaction id is in flushed WAL; see commit.h. */
extern void transaction_note_xid_logged(Transaction *transaction);

/*
 * parallel-copy stores its rows in branches, and then none on the leader.  Any
 * thread may begin one, and add it once it is of use.  The transaction then
 * owns that connection.  Branches commit one after another, so a run that has
 * them is not all or nothing.
 */
extern bool transaction_begin_branch(const Transaction *transaction,
									 Connection *connection, LoadError *err);
extern void transaction_add_branch(Transaction *transaction,
								   Connection *connection);
extern bool transaction_has_branches(const Transaction *transaction);

/* The connections that hold the rows: the branches, or else the leader. */
extern Connection *const *transaction_members(const Transaction *transaction,
											  int *count);

#endif
