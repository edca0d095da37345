/*
 * update.h
 *	  Which columns a merge's update sets, and whether that would change a row.
 */
#ifndef BULKFILL_UPDATE_H
#define BULKFILL_UPDATE_H

#include "loader/stage/state.h"

/* Does a conflict update any column at all? */
extern bool update_sets_any(const Merge *merge);

/* Append a SET clause that takes its values from the row "other". */
extern void update_write_assignments(const Merge *merge, const char *other,
									 Buffer *sql);

/* Append the condition that updating "t" from row "other" would change it. */
extern void update_write_differs(const Merge *merge, const char *other,
								 Buffer *sql);

#endif
