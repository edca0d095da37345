/*
 * rejects.h
 *	  Count bad rows against --max-errors, and write --reject-file.
 */
#ifndef BULKFILL_REJECTS_H
#define BULKFILL_REJECTS_H

#include "loader/run/run.h"

/*
 * Start counting bad rows, and create or empty the reject file if one was
 * named.  Fails if that file is one of the inputs.
 */
extern Rejects *rejects_create(const LoadOptions *options, FileList inputs,
							   LoadError *err);

/* Close the reject file, and free the state.  Accepts NULL. */
extern void rejects_free(Rejects *rejects);

/*
 * Record a bad row, whose error *err is.  Callers take turns, in input order.
 * Returns false, with the load's error in *err, if it is one too many.
 */
extern bool rejects_add(Rejects *rejects, const RowBatch *batch, const Row *row,
						LoadError *err);

/*
 * Make the reject file durable.  Call this before the commit, so that a crash
 * cannot lose the record of a skipped row.
 */
extern bool rejects_flush(Rejects *rejects, LoadError *err);

#endif
