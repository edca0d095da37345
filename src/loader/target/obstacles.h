/*
 * obstacles.h
 *	  Find a table's obstacles to a direct load, without asking the extension.
 */
#ifndef BULKFILL_OBSTACLES_H
#define BULKFILL_OBSTACLES_H

#include "loader/target/table.h"

/*
 * Add to *why those that the catalog shows, so that nobody installs the
 * extension only to meet the next.  Returns false, with the error in *why, if
 * the query fails.
 */
extern bool obstacles_add(const Table *table, Connection *connection,
						  LoadError *why);

#endif
