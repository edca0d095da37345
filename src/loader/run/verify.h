/*
 * verify.h
 *	  --verify: load the input a second time, with standard COPY, and compare.
 */
#ifndef BULKFILL_VERIFY_H
#define BULKFILL_VERIFY_H

#include "loader/run/run.h"

/*
 * Make a verifier, with a connection of its own and a table there for the
 * second load.  Call this before the table's method uses the leader.
 */
extern Verifier *verifier_create(const TableLoad *load, LoadError *err);

/* Abandon the second load, and close its connection.  Accepts NULL. */
extern void verifier_free(Verifier *verifier);

/*
 * Send a batch that was loaded to the second load, less its rejected rows
 * (sorted row numbers).  Callers take turns, in input order.
 */
extern bool verifier_add(Verifier *verifier, const RowBatch *batch,
						 const uint32_t *rejected, uint32_t nrejected,
						 LoadError *err);

/*
 * End the second load, and compare its rows with those that these connections'
 * open transactions have added, or the load's holdings if it has any.  Fails if
 * they differ.
 */
extern bool verifier_compare(Verifier *verifier, Connection *const *connections,
							 int nconnections, LoadError *err);

#endif
