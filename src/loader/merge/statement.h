/*
 * statement.h
 *	  Write and run the one statement that merges a group's staged rows.
 */
#ifndef BULKFILL_STATEMENT_H
#define BULKFILL_STATEMENT_H

#include "loader/merge/state.h"

/* How --on-conflict=update applies its rows, from the quickest way on. */
typedef enum Way
{
	WAY_HASTY, /* INSERT the new rows, UPDATE the changed ones, and mark none */
	WAY_GUARDED, /* UPDATE first, and INSERT with ON CONFLICT for others' rows
				  */
	WAY_IN_ORDER /* take every row through ON CONFLICT, in the input's order */
} Way;

/* What the statement is to do. */
typedef struct Statement
{
	Group group;
	Way way;

	/* It follows one that has succeeded, and only inserts what is missing. */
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
 * Set *missing to whether the target lacks the key of a staged row that a
 * successful statement may have passed over, having seen that key there.
 */
extern bool statement_find_missing(const Statement *statement, bool *missing,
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
