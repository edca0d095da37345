/*
 * rejects.h
 *	  Count bad rows against --max-errors, and write --reject-file.
 */
#ifndef BULKFILL_REJECTS_H
#define BULKFILL_REJECTS_H

#include "loader/run/run.h"

extern Rejects *rejects_create(const LoadOptions *options, FileList inputs,
							   LoadError *err);
extern void rejects_free(Rejects *rejects);

/*
 * Record a bad row, whose error *err is.  Callers take turns, in input order.
 * Returns false, with the load's error in *err, if it is one too many.
 */
extern bool rejects_add(Rejects *rejects, const RowBatch *batch, const Row *row,
						LoadError *err);

/* Make the file durable.  Before the commit, so that no row can be lost. */
extern bool rejects_flush(Rejects *rejects, LoadError *err);

#endif
