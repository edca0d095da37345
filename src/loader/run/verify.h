/*
 * verify.h
 *	  --verify: load the input a second time, with standard COPY, and compare.
 */
#ifndef BULKFILL_VERIFY_H
#define BULKFILL_VERIFY_H

#include "loader/run/run.h"

/* Before the load's transaction begins.  Opens a connection of its own. */
extern Verifier *verifier_create(const TableLoad *load, LoadError *err);
extern void verifier_free(Verifier *verifier);

/*
 * Take a batch that was loaded, less its rejected rows (sorted row numbers).
 * Callers take turns, in input order.
 */
extern bool verifier_add(Verifier *verifier, const RowBatch *batch,
						 const uint32_t *rejected, uint32_t nrejected,
						 LoadError *err);

/*
 * Compare with the rows that these connections' open transactions have added.
 */
extern bool verifier_compare(Verifier *verifier, Connection *const *connections,
							 int nconnections, LoadError *err);

#endif
