/*
 * namelist.h
 *	  Resolve the options that name columns, such as --columns and --as.
 */
#ifndef BULKFILL_NAMELIST_H
#define BULKFILL_NAMELIST_H

#include "loader/target/table.h"

/* COLUMN=VALUE, as --as and --set take it. */
typedef struct Assignment
{
	char *column;
	const char *value;
} Assignment;

typedef VECTOR(Assignment) Assignments;

/* The options that name a table's columns, as typed; NULL if not given. */
typedef struct ColumnOptions
{
	const char *columns;
	const char *force_null;
	const char *force_not_null;
	Assignments notations; /* --as */
	Assignments settings;  /* --set */
} ColumnOptions;

/*
 * Look the names up, and record them in the table: --columns in "listed", and
 * the others in the columns.  Of the assignments, those for columns that the
 * table lacks are passed over, since they may be for other tables.
 */
extern bool namelist_resolve(Table *table, const ColumnOptions *options,
							 LoadError *err);

/*
 * Fail unless one of the tables has the column of each assignment.
 */
extern bool namelist_check_assignments(const Table *const *tables, int ntables,
									   const ColumnOptions *options,
									   LoadError *err);

/* Split COLUMN=VALUE and add it, or return false if it is not that. */
extern bool namelist_add_assignment(Assignments *assignments, const char *text);

/* Return the last value that is assigned to a column, or NULL. */
extern const char *namelist_find_value(const Assignments *assignments,
									   const char *column);

/* Append the names of an option's list, with NULL for each "-". */
extern bool namelist_split(const char *option, const char *list,
						   PathList *names, LoadError *err);

/* Look up the names of --key, and set each of those columns' flags. */
extern bool namelist_resolve_key(const Table *table, const char *list,
								 bool *in_key, LoadError *err);

#endif
