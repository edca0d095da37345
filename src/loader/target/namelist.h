/*
 * namelist.h
 *	  Resolve the options that list columns: --columns, --key and the --force
 *	  ones.
 */
#ifndef BULKFILL_NAMELIST_H
#define BULKFILL_NAMELIST_H

#include "loader/target/table.h"

/* The options that name a table's columns, as typed; NULL if not given. */
typedef struct ColumnOptions
{
	const char *columns;
	const char *force_null;
	const char *force_not_null;
} ColumnOptions;

/*
 * Look the names up, and record them in the table: --columns in "listed", and
 * the other two as flags in input_columns.
 */
extern bool namelist_resolve(Table *table, const ColumnOptions *options,
							 LoadError *err);

/* Look up the names of --key, and set each of those columns' flags. */
extern bool namelist_resolve_key(const Table *table, const char *list,
								 bool *in_key, LoadError *err);

#endif
