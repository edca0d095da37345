/*
 * preflight.h
 *	  Make the staged rows and the target ready for an update.
 */
#ifndef BULKFILL_PREFLIGHT_H
#define BULKFILL_PREFLIGHT_H

#include "loader/merge/state.h"

/*
 * Wait for the transactions that are changing rows which the input has, and
 * lock those rows.  The statement then sees them as ON CONFLICT would.  Sets
 * *has_writers if any other transaction is changing the target.
 */
extern bool preflight_await_writers(const Merge *merge, bool *has_writers,
									LoadError *err);

/* Refuse an input that would change a column which no UPDATE may set. */
extern bool preflight_check_identities(const Merge *merge, LoadError *err);

#endif
