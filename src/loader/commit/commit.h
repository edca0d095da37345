/*
 * commit.h
 *	  COMMIT, and find out what became of it if the connection is lost.
 */
#ifndef BULKFILL_COMMIT_H
#define BULKFILL_COMMIT_H

#include "loader/server/connection.h"

/* For SQL: the server's timeline, in hexadecimal.  A promotion changes it. */
#define TIMELINE_SQL \
	"pg_catalog.left(pg_catalog.pg_walfile_name(pg_catalog.pg_current_wal_insert_lsn()), 8)"

/* What tells whether a server is still the one that gave out an id. */
enum
{
	MARK_TIMELINE,
	MARK_START,
	MARK_RECOVERY,
	NUM_MARKS
};

/* What it takes to ask for a transaction's fate on another connection. */
typedef struct Receipt
{
	char xid[24]; /* empty if the transaction has written nothing */
	char marks[NUM_MARKS][48];
	bool xid_logged;
} Receipt;

/*
 * Note the open transaction's id and the server's marks.  This fails if the
 * transaction has, which COMMIT or PREPARE would roll back without an error.
 * The caller sets xid_logged first, if the id is or will be in flushed WAL.
 */
extern bool commit_take_receipt(Connection *connection, Receipt *receipt,
								LoadError *err);

/* Can the server, on a new connection, vouch that it has been committed? */
extern bool commit_is_confirmed(const Connection *connection,
								const Receipt *receipt);

/*
 * Commit the connection's transaction.
 *
 * If the connection is lost meanwhile, this asks the server what became of the
 * transaction; if that fails too, the error has OUTCOME_UNKNOWN.  After a
 * crash, the server can vouch for a commit only if the transaction's id is
 * known to be in flushed WAL ("xid_logged").
 */
extern bool commit_and_confirm(Connection *connection, bool xid_logged,
							   LoadError *err);

#endif
