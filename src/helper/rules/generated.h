/*
 * generated.h
 *	  Read a table's generated columns.
 */
#ifndef BULKFILL_GENERATED_H
#define BULKFILL_GENERATED_H

#include "nodes/pg_list.h"
#include "utils/relcache.h"

/* List the attnums of a table's stored generated columns. */
extern List *generated_list_stored(Relation rel);

/* Return the attnum that one of the root's columns has in a partition. */
extern AttrNumber generated_find_column(Relation root, AttrNumber attnum,
										Relation partition);

/* Return text that changes whenever a table's generated columns do. */
extern char *generated_describe(Relation rel);

#endif
