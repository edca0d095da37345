/*
 * forecast.h
 *	  Count what a merge would do, for a dry run.
 */
#ifndef BULKFILL_FORECAST_H
#define BULKFILL_FORECAST_H

#include "loader/stage/state.h"

/*
 * Fill in the summary's inserted, updated and deleted, and set aside the rows
 * that would be skipped as duplicates.  Orphans must be gone already.
 */
extern bool forecast_counts(Merge *merge, LoadError *err);

#endif
