/*
 * eligible.h
 *	  Decide whether a direct load gives the same result as COPY.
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

/* Make an obstacle whose reason is the relation's name and then "predicate". */
extern Obstacle *obstacle_make(Relation rel, const char *predicate,
							   const char *hint);

/*
 * Find a reason why the table needs the COPY method.
 *
 * relids lists root and all its partitions, each locked by the caller.
 * "defaulted" holds the attnums of root whose defaults the input may need.
 * can_generate says that the client fills in generated columns.
 * Returns NULL if the load can be direct.  Those defaults are then in
 * "defaults", by attnum - 1, planned just as they were judged.
 */
extern Obstacle *eligible_find_obstacle(Relation root, List *relids,
										const Bitmapset *defaulted,
										bool truncate, bool can_generate,
										Node **defaults);

/*
 * Run those of its checks that apply to the root and to each partition alike.
 */
extern Obstacle *eligible_judge_member(Relation rel, bool is_root,
									   bool truncate);

#endif
