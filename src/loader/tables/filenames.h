/*
 * filenames.h
 *	  Find the table that a file or a folder is named for.
 */
#ifndef BULKFILL_FILENAMES_H
#define BULKFILL_FILENAMES_H

#include "loader/server/connection.h"

/*
 * Append the name, for SQL, of the table that the last part of a path stands
 * for.  Nothing is appended if there is none; if there are several, it fails.
 */
extern bool filename_find_table(Connection *connection, const char *name,
								Buffer *table, LoadError *err);

/*
 * The same for --create, where the name is a new table's, in snake_case.  Only
 * one such as part-7.csv stands for none.
 */
extern bool filename_make_table(Connection *connection, const char *name,
								Buffer *table, LoadError *err);

#endif
