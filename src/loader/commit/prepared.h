/*
 * prepared.h
 *	  Name a load's prepared transactions, and settle one.
 *
 * A name is pg_bulkfill_TABLE_SYSTEM_TIMELINE_START_TIME_XID_BRANCH.  All but
 * the last part are the first server's: the table's OID, the system identifier
 * and the timeline; when its postmaster started, and when the load did; and the
 * id of the transaction whose commit is the decision.  So the name alone says
 * whom to ask for a branch's fate.  BRANCH is a number, after "node" unless the
 * branch is on the first server.
 */
#ifndef BULKFILL_PREPARED_H
#define BULKFILL_PREPARED_H

#include "loader/server/connection.h"

/* clang-format off */
#define NAME_PREFIX "pg_bulkfill_"
#define NODE_PREFIX "node"

/* For SQL: the parts of a name that tell one server from another. */
#define MICROSECONDS(time) \
	"(EXTRACT(epoch FROM " time ") OPERATOR(pg_catalog.*) 1000000)::pg_catalog.int8 "
#define SYSTEM_SQL "(pg_catalog.pg_control_system()).system_identifier"
#define START_SQL MICROSECONDS("pg_catalog.pg_postmaster_start_time()")
/* clang-format on */

/* How long to keep trying: enough for a quick restart, or for a live commit. */
#define PATIENCE_SECONDS 10
#define RETRY_INTERVAL_US 100000

/* A name, or all of one but its branch.  It needs no escapes in SQL. */
typedef struct PreparedName
{
	char text[160];
} PreparedName;

/* Give the leader's open transaction an id, and make the names' common start.
 */
extern bool prepared_make_stem(Connection *leader, Oid table,
							   PreparedName *stem, LoadError *err);

extern PreparedName prepared_name_branch(const PreparedName *stem, int branch,
										 bool is_on_node);

typedef enum Settling
{
	NOT_SETTLED,
	SETTLED_NOW,
	SETTLED_ALREADY /* either way; or it was never prepared */
} Settling;

/*
 * Commit a prepared transaction, or roll it back.  If the connection is lost,
 * this tries new ones for a while.
 */
extern Settling prepared_settle(Connection *connection,
								const PreparedName *name, bool commits,
								LoadError *err);

#endif
