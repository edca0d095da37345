/*
 * commit.h
 *	  COMMIT, and find out what became of it if the connection is lost.
 */
#ifndef BULKFILL_COMMIT_H
#define BULKFILL_COMMIT_H

#include "loader/server/connection.h"

/*
 * If the connection is lost meanwhile, this asks the server what became of the
 * transaction; if that fails too, the error has OUTCOME_UNKNOWN.  Only for a
 * transaction whose id is known to be in flushed WAL ("xid_logged") can the
 * server still vouch after a crash.
 */
extern bool commit_and_confirm(Connection *connection, bool xid_logged,
							   LoadError *err);

#endif
