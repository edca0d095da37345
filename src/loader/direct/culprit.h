/*
 * culprit.h
 *	  Find the line of a row that the server refused only after the last.
 */
#ifndef BULKFILL_LOADER_CULPRIT_H
#define BULKFILL_LOADER_CULPRIT_H

#include "loader/protocol/plan.h"
#include "loader/run/run.h"

/* What the extension has said of the row, and how to read that. */
typedef struct Testimony
{
	const char *text; /* NULL if it has said nothing */

	/*
	 * From a shard: for each of its columns, the plan's with equal bytes, or
	 * -1.
	 */
	int ncolumns;
	const int *columns;
	bool involves_all; /* a row with the same key may be in another shard */
} Testimony;

/*
 * If the extension has described the row that caused err, read the input
 * again, and give err that row's place if it is certain.  The leader's
 * transaction must have ended.
 */
extern void culprit_locate(const TableLoad *load, const Plan *plan,
						   Testimony testimony, LoadError *err);

#endif
