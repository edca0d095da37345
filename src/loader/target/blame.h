/*
 * blame.h
 *	  Decide which of the server's errors --max-errors may excuse.
 */
#ifndef BULKFILL_BLAME_H
#define BULKFILL_BLAME_H

#include "loader/target/table.h"

/* What either method can tell of an error that came with a row. */
typedef struct RowError
{
	const char *sqlstate;
	const Column *column; /* whose value was being read, or NULL */
	bool nested; /* it arose in a function in SQL or a procedural language */
} RowError;

/* Is the row at fault, so that the next one may well be good? */
extern bool blame_falls_on_row(RowError error);

#endif
