/*
 * duplicates.h
 *	  Set aside staged rows whose key another row has.
 */
#ifndef BULKFILL_DUPLICATES_H
#define BULKFILL_DUPLICATES_H

#include "loader/stage/state.h"

/*
 * Of the staged rows that share a value of the key, keep the last for an update
 * and otherwise the first.  The others are added to the summary's "skipped".
 */
extern bool duplicates_drop_repeats(Merge *merge, const Key *key,
									LoadError *err);

/* Do the same to all the staged rows whose value the target has. */
extern bool duplicates_drop_present(Merge *merge, const Key *key,
									LoadError *err);

#endif
