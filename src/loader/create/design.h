/*
 * design.h
 *	  Design a table for its input, and make it, for --create.
 */
#ifndef BULKFILL_DESIGN_H
#define BULKFILL_DESIGN_H

#include "loader/create/examine.h"

/* A zeroed Design is empty. */
typedef struct Design
{
	char *name; /* quoted, for SQL */
	Profile profile;
	bool is_whole; /* the profile is of all the input */
	Buffer ddl;	   /* the CREATE TABLE, without a semicolon */
} Design;

/*
 * Take the table's name, which is written as in SQL.  Fails if there is such a
 * table, unless this is a dry run.
 */
extern bool design_name(Design *design, const Run *run, const char *name,
						LoadError *err);

/* Read the files, and write the statement.  This takes no lock. */
extern bool design_columns(Design *design, const Run *run, FileList files,
						   LoadError *err);

/*
 * Make the table, in the leader's open transaction.  The result borrows from
 * the design.  Returns NULL on failure.
 */
extern Table *design_carry_out(const Design *design, Connection *leader,
							   LoadError *err);

extern void design_free(Design *design);

#endif
