/*
 * attempt.h
 *	  Run a merge's statement, and find the row at which it has failed.
 */
#ifndef BULKFILL_ATTEMPT_H
#define BULKFILL_ATTEMPT_H

#include "loader/merge/statement.h"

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
extern bool attempt_set_up(Connection *leader, LoadError *err);
extern bool attempt_tear_down(Connection *leader, LoadError *err);

/*
 * Run the statement in a savepoint.  Unless it is a trial, success adds to the
 * summaries' inserted, updated and deleted.
 */
extern Attempt attempt_run(const Statement *statement, Failure *failure);

/* Have the server plan the statement and check its privileges, and no more. */
extern bool attempt_plan(const Statement *statement, LoadError *err);

#endif
