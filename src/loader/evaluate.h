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

#include "loader/crew.h"
#include "loader/plan.h"
#include "pagebuild/row.h"

typedef struct Evaluator Evaluator;

/* The two connections may be the same. */
extern Evaluator *evaluator_create(const Plan *plan, Connection *own,
								   Connection *leader, bool keep_going);
extern void evaluator_free(Evaluator *evaluator);

/* For row_builder_create.  The array stays where it is. */
extern const Supply *evaluator_supplies(const Evaluator *evaluator);

/*
 * Forget the last batch, and supply the defaults that this one needs, taking
 * TURN_DEFAULTS if the plan has ordered_defaults.
 */
extern bool evaluator_start_batch(Evaluator *evaluator, Job *job,
								  const RowBatch *batch, LoadError *err);

/*
 * Supply the column's datums for the good rows from first_row on: those that
 * the encoder, which may be NULL, declines.
 */
extern bool evaluator_convert(Evaluator *evaluator, const RowBatch *batch,
							  int column, const Encoder *encoder,
							  uint32_t first_row, LoadError *err);

/* A tuple's leaf, or -1 and a VALUE_ERROR that says why it has none. */
typedef struct Verdict
{
	int leaf;
	Value error;
} Verdict;

/*
 * Route tuples in the root's layout, and test their CHECK and partition
 * constraints.  Returns a verdict for each, valid until the next such call.
 */
extern const Verdict *evaluator_check_rows(Evaluator *evaluator,
										   const Tuple *tuples,
										   uint32_t ntuples, LoadError *err);

/* Start err with the server's words for a VALUE_ERROR. */
extern void evaluator_explain(Value error, LoadError *err);

#endif
