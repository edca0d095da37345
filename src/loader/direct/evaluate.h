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

#include "loader/direct/message.h"
#include "loader/direct/plan.h"
#include "loader/run/workers.h"
#include "pagebuild/row.h"

typedef struct Evaluator Evaluator;

/* Create a worker's evaluator.  The two connections may be the same. */
extern Evaluator *evaluator_create(const Plan *plan, Connection *own,
								   Connection *leader, bool keep_going);
extern void evaluator_free(Evaluator *evaluator);

/*
 * Return the array, indexed by column, in which the row builder finds the
 * server's answers; it is for row_builder_create.  The array never moves.
 */
extern const Supply *evaluator_supplies(const Evaluator *evaluator);

/*
 * Forget the last batch, and supply the defaults that this one needs, taking
 * TURN_DEFAULTS if the plan has ordered_defaults.
 */
extern bool evaluator_start_batch(Evaluator *evaluator, Worker *worker,
								  const RowBatch *batch, LoadError *err);

/*
 * Supply the column's datums for the good rows from first_row on: those that
 * its encoder, if it has one, declines.
 */
extern bool evaluator_convert(Evaluator *evaluator, const RowBatch *batch,
							  int column, uint32_t first_row, LoadError *err);

/*
 * Route tuples in the root's layout, given as a list of strings, and test their
 * CHECK and partition constraints.  *verdicts gets a value for each: its leaf's
 * number, or an error.  They are valid until the next such call.
 */
extern bool evaluator_check_rows(Evaluator *evaluator, const Buffer *tuples,
								 Message *verdicts, LoadError *err);

/*
 * Start err with the server's words for a VALUE_ERROR.  Returns whether the row
 * is at fault; the column is that of a value that was being read, or NULL.
 */
extern bool evaluator_explain(Value error, const Column *column,
							  LoadError *err);

#endif
