/*
 * lookup.h
 *	  Look many values of a foreign key up at once, in the table it refers to.
 */
#ifndef BULKFILL_LOOKUP_H
#define BULKFILL_LOOKUP_H

#include "commands/trigger.h"

/* A foreign key, and the query that looks its values up. */
typedef struct Lookup
{
	int ncolumns;
	AttrNumber attnums[INDEX_MAX_KEYS];
	Oid types[INDEX_MAX_KEYS];
	bool has_period;
	bool ignores_nulls; /* a key with any null is good */
	Oid owner;			/* of the referenced table */
	char *sql;			/* NULL if only the trigger can tell */
} Lookup;

/*
 * Describe the foreign key that one of rel's triggers checks.  If "locks" is
 * set, a lookup locks the rows that it finds, as the trigger does.
 */
extern Lookup lookup_prepare(Relation rel, const Trigger *trigger, bool locks);

/*
 * Look up so many keys, which have no nulls and are given column by column, and
 * set found[i] for each that the trigger is certain to accept.
 */
extern void lookup_keys(const Lookup *lookup, Datum *const *columns, int count,
						bool *found);

#endif
