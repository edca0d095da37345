/*
 * leftovers.h
 *	  Find the prepared transactions that dead loads have left on one server,
 *	  learn their fates from the first server, and settle them.
 */
#ifndef BULKFILL_LEFTOVERS_H
#define BULKFILL_LEFTOVERS_H

#include "base/vector.h"
#include "loader/commit/prepared.h"

/* What is sought on all the servers, and what has come of that so far. */
typedef struct Recovery
{
	Connection *leader; /* it is in no transaction */
	const char *tables; /* an SQL array of their OIDs on the leader's server */
	double deadline;	/* for a decision that is in progress */
	bool only_counts;

	int ncommitted;
	int nrolled_back;
	bool is_hidden; /* the failure is that a server could not be searched */
	bool is_stuck;	/* the fate of some transaction cannot be known */
	LoadError why_stuck;
} Recovery;

/* A prepared transaction whose load has been decided. */
typedef struct Leftover
{
	PreparedName name;
	bool commits;
} Leftover;

typedef VECTOR(Leftover) Leftovers;

/*
 * List those on the leader's server, or on a node.  The caller frees the list,
 * even after a failure.
 */
extern bool leftovers_find(Recovery *recovery, Connection *server,
						   Leftovers *found, LoadError *err);

/* Settle them in their order, and count them. */
extern bool leftovers_settle(Recovery *recovery, Connection *server,
							 const Leftovers *found, LoadError *err);

#endif
