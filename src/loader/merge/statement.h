/*
 * statement.h
 *	  Write and run the one statement that merges a group's staged rows.
 */
#ifndef BULKFILL_STATEMENT_H
#define BULKFILL_STATEMENT_H

#include "loader/stage/state.h"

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

/* How the statement has failed. */
typedef struct Failure
{
	LoadError error;
	ErrorOrigin origin;
	Merge *merge;	/* the one whose row was at hand; NULL if none was */
	uint64_t place; /* of that row */
	bool is_final;	/* it was a sequel's, so what came before is not undone */
} Failure;

typedef enum Attempt
{
	ATTEMPT_SUCCEEDED,
	ATTEMPT_UNDONE, /* see the Failure; the transaction can go on */
	ATTEMPT_FATAL	/* it cannot; the Failure's error says why */
} Attempt;

/* Create what the statements need beside the tables, and drop it again. */
extern bool statement_set_up(Connection *leader, LoadError *err);
extern bool statement_tear_down(Connection *leader, LoadError *err);

/*
 * Run the statement in a savepoint.  Unless it is a trial, success adds to the
 * summaries' inserted, updated and deleted.
 */
extern Attempt statement_attempt(const Statement *statement, Failure *failure);

/*
 * After the statement, set *found to whether a staged row has strayed: the
 * target lacks it, or has another value in a foreign key.  A key's action may
 * have done that; or, with "others_wrote", a session that deleted the row after
 * the joins had seen it.
 */
extern bool statement_find_strays(Group group, bool others_wrote, bool *found,
								  LoadError *err);

/* Have the server plan the statement and check its privileges, and no more. */
extern bool statement_explain(const Statement *statement, LoadError *err);

/* Append the condition that "s" in a table has the key of "t". */
extern void statement_write_exists(const Merge *merge, const char *table,
								   Buffer *sql);

/* Append the condition that --sync deletes "t". */
extern void statement_write_unwanted(const Merge *merge, Buffer *sql);

/* Append the condition that updating "t" from row "other" would change it. */
extern void statement_write_differs(const Merge *merge, const char *other,
									Buffer *sql);

#endif
