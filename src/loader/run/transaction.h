/*
 * transaction.h
 *	  Begin and end the load's transaction.
 */
#ifndef BULKFILL_TRANSACTION_H
#define BULKFILL_TRANSACTION_H

#include "loader/run/run.h"

/* BEGIN, with --lock-timeout in force. */
extern bool transaction_begin(Connection *connection, const Options *options,
							  LoadError *err);

/*
 * What remains once the leader's transaction holds all the rows: --verify,
 * --advance-sequences, and making the reject file durable.
 */
extern bool transaction_conclude(TableLoad *load, LoadError *err);

/*
 * COMMIT.  If the connection is lost meanwhile, ask the server what became of
 * the transaction; if that fails too, the error has OUTCOME_UNKNOWN.
 */
extern bool transaction_commit(Connection *connection, LoadError *err);

/*
 * The same, for a transaction whose id is known to be in flushed WAL.  Only
 * then can the server still vouch for it after a crash.
 */
extern bool transaction_commit_logged(Connection *connection, LoadError *err);

/* ROLLBACK, as far as the connection still allows. */
extern void transaction_rollback(Connection *connection);

#endif
