/*
 * prepared.h
 *	  Name, settle and recover a load's prepared transactions.
 *
 * A name is pg_bulkfill_TABLE_SYSTEM_TIMELINE_XID_BRANCH.  All but the last
 * part are the first server's: the OID of the table's root, the system
 * identifier, and the timeline and id of the transaction whose commit is the
 * decision.  So the name alone says whom to ask for a branch's fate.
 */
#ifndef BULKFILL_PREPARED_H
#define BULKFILL_PREPARED_H

#include "base/vector.h"
#include "loader/server/connection.h"

/* A name, or all of one but its branch.  It needs no escapes in SQL. */
typedef struct PreparedName
{
	char text[128];
} PreparedName;

/*
 * Give the leader's open transaction an id, and make the names' common start
 * from that.
 */
extern bool prepared_make_stem(Connection *leader, Oid root, PreparedName *stem,
							   LoadError *err);

extern PreparedName prepared_name_branch(const PreparedName *stem, int branch);

typedef enum Settling
{
	NOT_SETTLED,
	SETTLED_NOW,
	SETTLED_ALREADY /* or it was never prepared */
} Settling;

/*
 * Commit a prepared transaction, or roll it back.  If the connection is lost,
 * this tries new ones for a while.
 */
extern Settling prepared_settle(Connection *connection,
								const PreparedName *name, bool commits,
								LoadError *err);

/* How many prepared transactions a recovery has settled. */
typedef struct Recovery
{
	int ncommitted;
	int nrolled_back;
} Recovery;

/* A prepared transaction whose load has been decided. */
typedef struct Leftover
{
	PreparedName name;
	bool commits;
} Leftover;

typedef VECTOR(Leftover) Leftovers;

/*
 * List what loads of a table have left prepared on one server, which may be the
 * leader's own.  Neither connection is in a transaction.  Fails if the fate of
 * any cannot be known.  The caller frees the list in either case.
 */
extern bool prepared_find(Connection *leader, Oid root, Connection *server,
						  Leftovers *found, LoadError *err);

/* Settle those in their order, and count them. */
extern bool prepared_recover(Connection *server, const Leftovers *found,
							 Recovery *recovery, LoadError *err);

#endif
