/*
 * divide.h
 *	  Divide the trees' keys into parts, which the writers pack side by side.
 */
#ifndef BULKFILL_DIVIDE_H
#define BULKFILL_DIVIDE_H

#include "helper/btree/runs.h"

/*
 * Where two parts of a tree meet.  Their leaves must point to each other, so
 * the left part's last one has its block beforehand.  It waits here until the
 * block of the right part's first is known too.
 */
typedef struct Boundary
{
	PGAlignedBlock last_leaf;
	union
	{
		IndexTupleData tuple;
		char bytes[MAX_ENTRY_BYTES];
		int64 force_alignment;
	} first_key; /* an entry of the right part's, with its least key */
	BlockNumber last_block;
} Boundary;

/* The pages that have been packed of one level, or of one part. */
typedef struct Packed
{
	BlockNumber first_block;
	Run downlinks; /* for the level above: a pivot for each page */
} Packed;

/* A stretch of one tree's keys.  Equal keys are in the same part. */
typedef struct Part
{
	int tree;
	int lower; /* the numbers of its Boundaries, or -1 */
	int upper;
	Packed packed;
} Part;

/* This starts a segment of shared memory, which also holds its arrays. */
typedef struct Division
{
	int nparts;
	pg_atomic_uint32 next_part; /* the first that no writer has taken */
	Size boundaries;			/* these are offsets from its start */
	Size parts;
	Size runs;
} Division;

#define DIVISION_ARRAY(division, type, member) \
	((type *) ((char *) (division) + (division)->member))

/*
 * Leader: give new storage to each tree that has the entries of all its rows,
 * and make the Division.  Every writer must have called gather_flush.
 */
extern void divide_forest(Load *load);

#endif
