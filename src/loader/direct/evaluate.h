/*
 * evaluate.h
 *	  Ask the server, a batch at a time, for what the client cannot be sure of.
 *
 * An Evaluator belongs to one worker.  It uses that worker's connection, or the
 * leader's where the answer depends on the load's transaction.  What it returns
 * is valid until the next evaluator_start_batch.
 *
 * A value that the server refuses is an answer (VALUE_ERROR), not a failure.
 * Unless keep_going is set, no answer after the first such may be read.
 */
#ifndef BULKFILL_EVALUATE_H
#define BULKFILL_EVALUATE_H

#include "loader/protocol/plan.h"
#include "pagebuild/row.h"

/* Whom a worker asks, and how. */
typedef struct Servers
{
	Connection *own; /* may be the leader's */
	Connection *leader;
	Value token;
	bool keep_going;
} Servers;

typedef struct Evaluator Evaluator;

/*
 * Prepare the statement for every batch, on a connection that is a worker's
 * alone.
 */
extern bool evaluator_prepare(const Plan *plan, Connection *own,
							  LoadError *err);

extern Evaluator *evaluator_create(const Plan *plan, Servers servers);
extern void evaluator_free(Evaluator *evaluator);

/*
 * Have another server convert the text of some columns.  "types" has, by
 * column, the OID that the type has there, or InvalidOid; it is borrowed.
 */
extern void evaluator_delegate(Evaluator *evaluator, Connection *converter,
							   const Oid *types);

/*
 * Return the array, indexed by column, in which the row builder finds the
 * server's answers; it is for row_builder_create.  The array never moves.
 */
extern Supply *evaluator_supplies(const Evaluator *evaluator);

/* Forget the last batch, and supply only the constant defaults. */
extern void evaluator_start_batch(Evaluator *evaluator);

/*
 * Supply the column's datums for the good rows from first_row on: those that
 * its encoder, if it has one, declines.
 */
extern bool evaluator_convert(Evaluator *evaluator, const RowBatch *batch,
							  int column, uint32_t first_row, LoadError *err);

/*
 * If the column screens_domain, convert a row's field to that domain, as COPY
 * would have.  *result is an error if that refuses it, and is valid until the
 * next such call.
 */
extern bool evaluator_try_domain(Evaluator *evaluator, const RowBatch *batch,
								 uint32_t row, int column, Value *result,
								 LoadError *err);

/* What the server says of a tuple. */
typedef struct RowVerdict
{
	Value tuple;
	Value answer;	  /* as protocol.h says, or an error */
	bool was_doubted; /* the answer is the leader's, which tests no domain */
} RowVerdict;

/*
 * Route so many tuples in the root's layout, given as protocol.h says,
 * compute their generated columns and test their constraints.  Returns a
 * verdict for each, valid until the next such call, or NULL on failure.
 */
extern const RowVerdict *evaluator_check_rows(Evaluator *evaluator,
											  Buffer *tuples, size_t count,
											  LoadError *err);

/*
 * Start err with the server's words for a VALUE_ERROR.  Returns whether the row
 * is at fault; the column is that of a value that was being read, or NULL.
 */
extern bool evaluator_explain(Value error, const Column *column,
							  LoadError *err);

#endif
