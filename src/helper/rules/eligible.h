/*
 * eligible.h
 *	  Decide whether writing pages gives the same result as COPY.
 */
#ifndef BULKFILL_ELIGIBLE_H
#define BULKFILL_ELIGIBLE_H

#include "nodes/bitmapset.h"
#include "nodes/pg_list.h"
#include "utils/relcache.h"

/* Why a table needs the COPY method, and what would make its load direct. */
typedef struct Obstacle
{
	const char *reason; /* worded as a primary message */
	const char *hint;	/* a sentence, or NULL */
} Obstacle;

/*
 * Find a reason why the table needs the COPY method.
 *
 * relids lists root and all its partitions, each locked by the caller.
 * "defaulted" holds the attnums of root whose defaults the input may need.
 * Returns NULL if the load can be direct.  Those defaults are then in
 * "defaults", by attnum - 1, planned just as they were judged.
 */
extern Obstacle *eligible_find_obstacle(Relation root, List *relids,
										const Bitmapset *defaulted,
										bool truncate,
										bool skip_logical_decoding,
										Node **defaults);

#endif
