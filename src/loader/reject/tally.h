/*
 * tally.h
 *	  Count the rejected rows by their table, column and cause.
 */
#ifndef BULKFILL_TALLY_H
#define BULKFILL_TALLY_H

#include "base/vector.h"
#include "loader/target/table.h"

/* Rows that were rejected for one reason. */
typedef struct Cause
{
	const Table *table;
	uint64_t count;
	LoadError first;
} Cause;

/* A zeroed Tally is empty. */
typedef struct Tally
{
	VECTOR(Cause) causes;
	uint64_t
		nothers; /* rows that came once there was no room for a new cause */
} Tally;

/* Count one row, whose error this is. */
extern void tally_add(Tally *tally, const Table *table, const LoadError *err);

/* Put the commonest causes first. */
extern void tally_sort(Tally *tally);

#endif
