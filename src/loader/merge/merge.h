/*
 * merge.h
 *	  Bring a group's staged rows into their tables.
 */
#ifndef BULKFILL_MERGE_H
#define BULKFILL_MERGE_H

#include "loader/run/run.h"

/*
 * Merge these tables, whose rows are all staged.  This fills in their summaries
 * and reports the rows that are skipped.
 */
extern bool merge_apply(TableLoad *loads, int nloads, LoadError *err);

/* Do the same for a dry run: count what would happen, and change no table. */
extern bool merge_foresee(TableLoad *loads, int nloads, LoadError *err);

#endif
