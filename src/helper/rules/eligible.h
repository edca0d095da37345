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
	const char *reason;	   /* worded as a primary message */
	const char *hint;	   /* sentences, or NULL */
	const char *predicate; /* the first reason, without its table's name */
	int count;			   /* of the reasons */
} Obstacle;

/* Make an obstacle whose reason is the relation's name and then "predicate". */
extern Obstacle *obstacle_make(Relation rel, const char *predicate,
							   const char *hint);

/*
 * Add the second obstacle to the first, unless that says as much of another
 * partition.  Either may be NULL.
 */
extern Obstacle *obstacle_join(Obstacle *first, Obstacle *second);

/* A load that is to be judged.  The caller has locked its tables. */
typedef struct Candidate
{
	Relation root;
	List *named;				/* the OIDs of root and of its siblings */
	List *relids;				/* those, and all their partitions */
	const Bitmapset *defaulted; /* attnums whose defaults the input may need */
	bool truncate;
	bool can_generate;	 /* the client fills in generated columns */
	bool forwards;		 /* and sends rows on to other servers */
	bool is_distributed; /* all of them, as the table is Citus's */
} Candidate;

/*
 * Find the reasons why the table needs the COPY method.  Returns NULL if the
 * load can be direct.  Its defaults are then in "defaults", by attnum - 1,
 * planned just as they were judged.
 */
extern Obstacle *eligible_find_obstacle(const Candidate *candidate,
										Node **defaults);

/*
 * Run those of its checks that apply to the root and to each partition alike.
 */
extern Obstacle *eligible_judge_member(Relation rel, bool is_root,
									   bool truncate);

#endif
