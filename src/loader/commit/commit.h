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
