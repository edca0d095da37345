/*
 * directworker.c
 *	  One thread of a direct load: from batches of rows to ranges of pages.
 */
#include "loader/direct/directworker.h"

#include <stdlib.h>

#include "base/cpu.h"

/* Defaults can make tuples far longer than their rows. */
#define MAX_STAGED_BYTES ((size_t) 1024 * 1024)

typedef enum Progress
{
	GO_ON,
	STOP_AT_BAD_ROW, /* which the crew will report */
	STOP_FAILED
} Progress;

/* What every step of one batch needs. */
typedef struct Work
{
	Worker *worker;
	Job *job;
	const RowBatch *batch;
	LoadError *err;
} Work;

Worker *
worker_create(const Load *load, const Plan *plan, Sender sender)
{
	Worker *worker = memory_alloc(1, sizeof(Worker));

	worker->plan = plan;
	worker->sender = sender;
	worker->store = store_make(
		plan, load->options->dry_run ? NULL : load->leader, &worker->sender);
	worker->evaluator = evaluator_create(plan, sender.connection, load->leader,
										 load->options->max_errors > 0);
	return worker;
}

void
worker_free(Worker *worker)
{
	row_builder_free(worker->builder);
	evaluator_free(worker->evaluator);
	store_free(&worker->store);
	sender_free(&worker->sender);
	buffer_free(&worker->staged);
	buffer_free(&worker->staged_rows);
	buffer_free(&worker->aligned);
	free(worker);
}

static Progress
reject(const Work *work, uint32_t row, bool excusable)
{
	return job_reject(work->job, row, excusable, work->err) ? GO_ON
															: STOP_AT_BAD_ROW;
}

static Progress
reject_value(const Work *work, uint32_t row, int column, bool rows_fault)
{
	return reject(work, row,
				  batch_locate_error(work->batch, row, column, work->err) &&
					  rows_fault);
}

INLINE Progress
store_row(const Work *work, uint32_t row, int leaf, Tuple tuple)
{
	int column = -1;
	StoreResult result =
		store_tuple(&work->worker->store, leaf, tuple, &column, work->err);

	if (result == STORE_REFUSED)
		return reject_value(work, row, column, true);
	return result == STORE_DONE ? GO_ON : STOP_FAILED;
}

static Progress
apply_verdict(const Work *work, uint32_t row, Value bytes, Value verdict)
{
	Buffer *aligned = &work->worker->aligned;
	int32_t leaf = -1;

	if (verdict.len == VALUE_ERROR)
		return reject_value(work, row, -1,
							evaluator_explain(verdict, NULL, work->err));
	if (verdict.len == sizeof(leaf))
		memcpy(&leaf, verdict.data, sizeof(leaf));
	if (bytes.data == NULL || leaf < 0 || leaf >= work->worker->plan->nleaves)
	{
		message_report_unexpected(work->err);
		return STOP_FAILED;
	}
	buffer_recycle(aligned);
	buffer_append(aligned, bytes.data, (size_t) bytes.len);
	memset(aligned->data + aligned->len, 0, MAX_ALIGN);
	return store_row(work, row, leaf, (Tuple){aligned->data, aligned->len});
}

static Progress
check_staged(const Work *work)
{
	Worker *worker = work->worker;
	const uint32_t *rows = (const uint32_t *) worker->staged_rows.data;
	size_t nrows = worker->staged_rows.len / sizeof(uint32_t);
	Message tuples = message_within(
		(Value){worker->staged.data, (int32_t) worker->staged.len});
	Message verdicts;
	Progress progress = GO_ON;

	if (!evaluator_check_rows(worker->evaluator, &worker->staged, &verdicts,
							  work->err))
		return STOP_FAILED;
	for (size_t i = 0; i < nrows && progress == GO_ON; i++)
		progress = apply_verdict(work, rows[i], message_get_value(&tuples),
								 message_get_value(&verdicts));
	buffer_recycle(&worker->staged);
	worker->staged_rows.len = 0;
	return progress;
}

static Progress
stage(const Work *work, uint32_t row, Tuple tuple)
{
	Worker *worker = work->worker;
	const Plan *plan = worker->plan;
	int column = tuple_find_forbidden_null(&plan->layout, tuple);

	/* The server would refuse it too, but not tell us the column. */
	if (column >= 0)
	{
		store_report_null(
			plan, plan->nleaves == 1 ? plan->leaves[0].name : plan->table->name,
			column, work->err);
		return reject_value(work, row, column, true);
	}
	message_put_string(&worker->staged, tuple.data, tuple.len);
	buffer_append(&worker->staged_rows, &row, sizeof(row));
	return worker->staged.len < MAX_STAGED_BYTES ? GO_ON : check_staged(work);
}

static Progress
reject_unbuilt(const Work *work, uint32_t row, RowResult result, int column)
{
	const Supply *supply = &evaluator_supplies(work->worker->evaluator)[column];

	if (result == ROW_TOO_LONG)
	{
		error_set(work->err, "row is longer than the server's limit of 1GB");
		error_sqlstate(work->err, SQLSTATE_LIMIT_EXCEEDED);
		return reject_value(work, row, -1, true);
	}
	if (result == ROW_BAD_VALUE)
		return reject_value(
			work, row, column,
			evaluator_explain(supply->converted[row],
							  &work->worker->plan->table->columns[column],
							  work->err));

	/* The row is not to blame, so skipping it would not do. */
	(void) evaluator_explain(supply->row_defaults ? supply->row_defaults[row]
												  : supply->constant_default,
							 NULL, work->err);
	return reject_value(work, row, column, false);
}

static inline Progress
load_row(const Work *work, uint32_t row)
{
	Worker *worker = work->worker;
	const Plan *plan = worker->plan;
	const RowBatch *batch = work->batch;
	RowResult result;
	Tuple tuple;
	int column;
	int leaf = 0;

	if (batch->rows[row].fields == ROW_BAD)
		return reject(work, row, batch_row_error(batch, row, work->err));

	while ((result = row_build(worker->builder, batch->data,
							   batch->fields + batch->rows[row].fields, row,
							   &tuple, &column)) == ROW_NEEDS_SERVER)
		if (!evaluator_convert(worker->evaluator, batch, column, row,
							   work->err))
			return STOP_FAILED;
	if (result != ROW_BUILT)
		return reject_unbuilt(work, row, result, column);

	/* A row without a partition goes to the server too, for its words. */
	if (plan->routes != NULL)
		leaf = route_tuple(plan->routes, &plan->layout, tuple);
	if (plan->server_checks || leaf < 0)
		return stage(work, row, tuple);
	return store_row(work, row, leaf, tuple);
}

static void
prepare_builder(Worker *worker, const RowBatch *batch)
{
	const Plan *plan = worker->plan;
	const Source *source = batch->source;

	if (source != worker->source)
	{
		row_builder_free(worker->builder);
		worker->builder = row_builder_create(
			&plan->layout, plan->types,
			plan->encoders[source->dialect.format == FORMAT_BINARY],
			source->field_of_column, evaluator_supplies(worker->evaluator));
		worker->source = source;
	}
	row_builder_start(worker->builder, batch->ascii);
}

bool
worker_process(void *arg, Job *job, const RowBatch *batch, LoadError *err)
{
	const Work work = {arg, job, batch, err};
	Progress progress = GO_ON;

	if (!evaluator_start_batch(work.worker->evaluator, job, batch, err))
		return false;
	prepare_builder(work.worker, batch);
	for (uint32_t row = 0; row < batch->nrows && progress == GO_ON; row++)
		progress = load_row(&work, row);

	/* Even after a bad row, since one of these may be an earlier one. */
	if (progress != STOP_FAILED && work.worker->staged.len > 0)
		progress = check_staged(&work);
	return progress != STOP_FAILED;
}
