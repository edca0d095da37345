/*
 * twophase.h
 *	  Commit the transactions of several connections, all or none.
 *
 * Each branch is prepared.  The leader's own, ordinary COMMIT is then the
 * decision, which its server remembers for whoever has to finish the work.
 */
#ifndef BULKFILL_TWOPHASE_H
#define BULKFILL_TWOPHASE_H

#include "loader/commit/prepared.h"
#include "loader/target/table.h"

typedef struct TwoPhase
{
	Connection *leader;
	PreparedName stem;
	char advice[ERROR_TEXT_BYTES]; /* how to run --recover */
} TwoPhase;

/* Stands for the room on a server that allows no prepared transactions. */
#define TWOPHASE_NOT_ALLOWED (-1)

/* Find out how many more transactions a server could have prepared just now. */
extern bool twophase_count_room(Connection *connection, int *room,
								LoadError *err);

/*
 * Make the leader's open transaction the one that decides a load of this table.
 */
extern bool twophase_begin(TwoPhase *self, Connection *leader,
						   const Table *table, LoadError *err);

/*
 * Commit the leader and the branches.  The last branch is committed only once
 * all the others are.  If any stays prepared, the error has OUTCOME_UNKNOWN.
 */
extern bool twophase_commit(const TwoPhase *self, Connection *const *branches,
							int nbranches, LoadError *err);

#endif
