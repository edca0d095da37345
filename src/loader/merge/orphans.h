/*
 * orphans.h
 *	  Find the staged rows whose foreign keys refer to no row.
 */
#ifndef BULKFILL_ORPHANS_H
#define BULKFILL_ORPHANS_H

#include "loader/stage/state.h"

/* A staged row for which the server has found no parent. */
typedef struct Orphan
{
	Merge *merge; /* NULL if there is none */
	const Key *key;
	uint64_t place;
} Orphan;

/*
 * Carry out --on-orphan=skip, if it was given: set aside the rows that would
 * have no parent once the group is merged.
 */
extern bool orphans_set_aside(Group group, LoadError *err);

/*
 * Give the server's error on a foreign key the first line that has the value
 * which it shows, if there is one.  The transaction must be usable.
 */
extern Orphan orphans_locate(Group group, const ErrorOrigin *origin,
							 LoadError *err);

/* Set aside an orphan, and the rows that refer to the same value. */
extern bool orphans_set_aside_like(Orphan orphan, LoadError *err);

#endif
