/*
 * preflight.h
 *	  Wait for the target's writers, and check that an update or a sync is safe.
 */
#ifndef BULKFILL_PREFLIGHT_H
#define BULKFILL_PREFLIGHT_H

#include "loader/stage/state.h"

/*
 * Wait for the transactions that are changing rows which the input has, and
 * lock those rows.  The statement then sees them as ON CONFLICT would.  Sets
 * *has_writers if any other transaction is changing the target.
 */
extern bool preflight_await_writers(const Merge *merge, bool *has_writers,
									LoadError *err);

/*
 * Keep --sync from deleting if a trigger might have changed the key of a
 * rejected line into one that the target has.
 */
extern bool preflight_check_spared(Merge *merge, LoadError *err);

/* Refuse an input that would change a column which no UPDATE may set. */
extern bool preflight_check_identities(const Merge *merge, LoadError *err);

#endif
