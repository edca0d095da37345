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
	bool is_citus;
	PreparedName stem;
	char advice[ERROR_TEXT_BYTES]; /* how to run --recover */
} TwoPhase;

/*
 * Make the leader's open transaction the one that decides a load of this table.
 */
extern bool twophase_begin(TwoPhase *self, Connection *leader,
						   const Table *table, LoadError *err);

/*
 * Commit the leader and the branches on these connections.  The last branch is
 * committed only once all the others are.  If any stays prepared, or is lost,
 * the error has OUTCOME_UNKNOWN.
 */
extern bool twophase_commit(const TwoPhase *self,
							Connection *const *connections, int nbranches,
							LoadError *err);

#endif
