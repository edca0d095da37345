/*
 * statement.h
 *	  Write the one statement that merges a group's staged rows.
 */
#ifndef BULKFILL_STATEMENT_H
#define BULKFILL_STATEMENT_H

#include "loader/stage/state.h"

/* The sequence that holds the place of the row at hand; see statement.c. */
#define MARKER_NAME "pg_temp.bulkfill_marker"
#define MARKER "pg_catalog.currval('" MARKER_NAME "')"
#define SET_MARKER(value) "pg_catalog.setval('" MARKER_NAME "', " value ")"

/* How --on-conflict=update applies its rows, from the quickest way on. */
typedef enum Way
{
	/* INSERT the new rows, UPDATE the changed ones, and mark none. */
	WAY_HASTY,

	/* UPDATE first, and INSERT with ON CONFLICT, for other sessions' rows. */
	WAY_GUARDED,

	/* Take every row through ON CONFLICT, in the input's order. */
	WAY_IN_ORDER
} Way;

/* What the statement is to do. */
typedef struct Statement
{
	Group group;
	Way way;

	/* It follows one that has succeeded, and takes only the stray rows. */
	bool is_sequel;

	/*
	 * If "last" is not 0, this is only a trial of the rows whose places are
	 * above "after" and up to that.  It deletes nothing, and is rolled back.
	 */
	uint64_t after;
	uint64_t last;
} Statement;

/*
 * The statement returns a row for each table with its number of deletions, and
 * then these rows for each table.
 */
enum
{
	COUNT_INSERTED_FIRST,
	COUNT_UPDATED,
	COUNT_INSERTED,
	COUNT_UPDATED_ON_CONFLICT,
	COUNT_CHANGED_KEYS,
	NUM_COUNTS
};

/* Append the whole statement. */
extern void statement_write(const Statement *statement, Buffer *sql);

/*
 * After the statement, set *found to whether a staged row has strayed: the
 * target lacks it, or has another value in a foreign key.  A key's action may
 * have done that; or, with "others_wrote", a session that deleted the row after
 * the joins had seen it.
 */
extern bool statement_find_strays(Group group, bool others_wrote, bool *found,
								  LoadError *err);

/* Append the condition that "s" in a table has the key of "t". */
extern void statement_write_exists(const Merge *merge, const char *table,
								   Buffer *sql);

/* Append the condition that --sync deletes "t". */
extern void statement_write_unwanted(const Merge *merge, Buffer *sql);

#endif
