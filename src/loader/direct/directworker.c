/*
 * directworker.c
 *	  One thread of a direct load: from batches of rows to ranges of pages.
 *
 * Each row is built into a tuple, routed to its leaf and handed to the store.
 * Where the server must check, route or complete a tuple first, the tuple is
 * "staged": it waits with others of its batch, so that one call serves them
 * all.
 */
#include "loader/direct/directworker.h"

#include <stdlib.h>

#include "base/cpu.h"

#include "input/columns/locate.h"

/*
 * Staged tuples go to the server once they take this much, even in the middle
 * of a batch, since defaults can make tuples far longer than their rows.
 */
#define MAX_STAGED_BYTES ((size_t) 1024 * 1024)

DirectWorker *
directworker_create(const TableLoad *load, const Plan *plan, Sender sender)
{
	DirectWorker *self = memory_alloc(1, sizeof(DirectWorker));
	Servers servers = {sender.connection, load->run->leader,
					   sender.outlet->token, load->options.max_errors > 0};

	self->plan = plan;
	self->sender = sender;
	self->store = store_make(plan, &self->sender);
	if (load->role.nnodes > 1)
		self->store.buffers.budget =
			RANGE_MAX_PAGES + BUDGET_PAGES / load->role.nnodes;
	self->evaluator = evaluator_create(plan, servers);
	self->defaults = defaults_create(plan, servers);
	return self;
}

void
directworker_free(DirectWorker *self)
{
	row_builder_free(self->builder);
	evaluator_free(self->evaluator);
	defaults_free(self->defaults);
	store_free(&self->store);
	sender_free(&self->sender);
	buffer_free(&self->staged);
	vector_free(&self->staged_rows);
	buffer_free(&self->aligned);
	buffer_free(&self->completed);
	free(self);
}

/*
 * Report a bad row, whose error is in context->err and already has its place.
 * The batch goes on only if the row can be skipped.
 */
static RowOutcome
reject(const BatchContext *context, uint32_t row, bool excusable)
{
	return worker_reject(context->worker, row, excusable, context->err)
			   ? GO_ON
			   : STOP_AT_BAD_ROW;
}

/* A row that several copies of a shard refuse is rejected once. */
RowOutcome
directworker_reject(const BatchContext *context, uint32_t row, int column,
					bool rows_fault)
{
	const DirectWorker *self = context->self;

	if (self->nrefusals != NULL && self->nrefusals[row]++ > 0)
		return GO_ON;
	if (self->input_column != NULL && column >= 0)
		column = self->input_column[column];
	return reject(
		context, row,
		batch_locate_error(context->batch, row, column, context->err) &&
			rows_fault);
}

/*
 * Store a tuple in its leaf, or forward it, and reject its row if it is
 * refused.
 */
INLINE RowOutcome
store_row(const BatchContext *context, uint32_t row, int leaf, Tuple tuple)
{
	DirectWorker *self = context->self;
	int column = -1;
	StoreResult result;

	if (leaf >= self->plan->nleaves)
		return self->forward(self->forward_arg, context, row,
							 leaf - self->plan->nleaves, tuple);
	result = store_tuple(&self->store, leaf, tuple, &column, context->err);
	if (result == STORE_REFUSED)
		return directworker_reject(context, row, column, true);
	return result == STORE_DONE ? GO_ON : STOP_FAILED;
}

/*
 * Reject a row if the domain of one of its first "end" columns refuses it, and
 * set *outcome.  Returns false if none does.  COPY tests a domain as it reads
 * the field, so this goes before any later fault of the row's.
 */
static bool
reject_for_domain(const BatchContext *context, uint32_t row, int end,
				  RowOutcome *outcome)
{
	const Plan *plan = context->self->plan;
	Value result;

	for (int i = 0; plan->has_domains && i < end; i++)
	{
		if (!evaluator_try_domain(context->self->evaluator, context->batch, row,
								  i, &result, context->err))
			*outcome = STOP_FAILED;
		else if (result.len == VALUE_ERROR)
			*outcome = directworker_reject(
				context, row, i,
				evaluator_explain(result, &plan->table->columns[i],
								  context->err));
		else
			continue;
		return true;
	}
	return false;
}

/* Reject a row whose tuple would be longer than any can be. */
static RowOutcome
reject_too_long(const BatchContext *context, uint32_t row)
{
	error_set(context->err, "row is longer than the server's limit of 1GB");
	error_sqlstate(context->err, SQLSTATE_LIMIT_EXCEEDED);
	return directworker_reject(context, row, -1, true);
}

/* Remake a tuple with the generated columns that follow in its verdict. */
static Tuple
complete(DirectWorker *self, Tuple tuple, Message *answer)
{
	const Plan *plan = self->plan;
	Value values[TUPLE_MAX_ATTS];

	tuple_deform(&plan->layout, tuple, values);
	for (int i = 0; i < plan->layout.natts; i++)
		if (plan->columns[i].is_generated)
			values[i] = message_get_value(answer);
	buffer_recycle(&self->completed);
	return answer->broken ? tuple
						  : tuple_form(&plan->layout, values, &self->completed);
}

/* Reject a row that the leader has refused, and name the column of a null. */
static RowOutcome
reject_refused(const BatchContext *context, uint32_t row, Tuple tuple,
			   Value error)
{
	const Plan *plan = context->self->plan;
	bool rows_fault = evaluator_explain(error, NULL, context->err);
	bool is_null = strcmp(context->err->sqlstate, SQLSTATE_NOT_NULL) == 0;

	/* The tuple lacks its generated columns. */
	return directworker_reject(
		context, row,
		is_null && !plan->generates
			? tuple_find_forbidden_null(&plan->layout, tuple)
			: -1,
		rows_fault);
}

/*
 * Act on the server's verdict on one staged tuple: reject its row, or store it
 * in the leaf that the server named.  Staged tuples lie unaligned, so the tuple
 * is first copied to aligned memory, with zeros after it.
 */
static RowOutcome
apply_verdict(const BatchContext *context, uint32_t row,
			  const RowVerdict *verdict)
{
	DirectWorker *self = context->self;
	const Plan *plan = self->plan;
	RowOutcome outcome;
	Message answer;
	Tuple tuple;
	int leaf;

	if (verdict->was_doubted &&
		reject_for_domain(context, row, plan->layout.natts, &outcome))
		return outcome;
	buffer_recycle(&self->aligned);
	buffer_append(&self->aligned, verdict->tuple.data,
				  (size_t) verdict->tuple.len);
	memset(self->aligned.data + self->aligned.len, 0, MAX_ALIGN);
	tuple = (Tuple){self->aligned.data, self->aligned.len};
	if (verdict->answer.len == VALUE_ERROR)
		return reject_refused(context, row, tuple, verdict->answer);

	answer = message_within(verdict->answer.len > 0 ? verdict->answer
													: (Value){"", 0});
	leaf = message_get_word(&answer);
	if (plan->generates)
		tuple = complete(self, tuple, &answer);
	answer.broken |= leaf < 0 || leaf >= plan->nleaves + plan->nforeign;
	if (!message_check(&answer, context->err))
		return STOP_FAILED;
	return tuple.len > MAX_VALUE_BYTES ? reject_too_long(context, row)
									   : store_row(context, row, leaf, tuple);
}

/*
 * Have the server check and route all the staged tuples, act on its verdicts in
 * order, and empty the stage.
 */
static RowOutcome
check_staged(const BatchContext *context)
{
	DirectWorker *self = context->self;
	const uint32_t *rows = self->staged_rows.items;
	size_t nrows = self->staged_rows.count;
	const RowVerdict *verdicts = evaluator_check_rows(
		self->evaluator, &self->staged, nrows, context->err);
	RowOutcome outcome = verdicts != NULL ? GO_ON : STOP_FAILED;

	for (size_t i = 0; i < nrows && outcome == GO_ON; i++)
		outcome = apply_verdict(context, rows[i], &verdicts[i]);
	buffer_recycle(&self->staged);
	self->staged_rows.count = 0;
	return outcome;
}

/* Queue a tuple for the server's verdict, and check the queue if it is full. */
static RowOutcome
stage(const BatchContext *context, uint32_t row, int leaf, Tuple tuple)
{
	DirectWorker *self = context->self;
	const Plan *plan = self->plan;

	/*
	 * A null is the row's first fault, unless one of these may come before it.
	 */
	int column = plan->generates || plan->has_domains ||
						 plan->table->kind == 'p' || plan->needs.has_siblings
					 ? -1
					 : tuple_find_forbidden_null(&plan->layout, tuple);

	if (column >= 0)
	{
		table_report_null(plan->table, plan->leaves[0].name, column,
						  context->err);
		return directworker_reject(context, row, column, true);
	}
	if (plan->needs.has_siblings)
		message_put_word(&self->staged, leaf);
	message_put_string(&self->staged, tuple.data, tuple.len);
	vector_push(&self->staged_rows, row);
	return self->staged.len < MAX_STAGED_BYTES ? GO_ON : check_staged(context);
}

/*
 * Reject a row that row_build could not make a tuple of: it is too long, or the
 * server refused one of its values, or a default that it needs failed.
 */
static RowOutcome
reject_unbuilt(const BatchContext *context, uint32_t row, RowResult result,
			   int column)
{
	const Supply *supply =
		&evaluator_supplies(context->self->evaluator)[column];
	RowOutcome outcome;

	if (reject_for_domain(context, row, column, &outcome))
		return outcome;
	if (result == ROW_TOO_LONG)
		return reject_too_long(context, row);
	if (result == ROW_BAD_VALUE)
		return directworker_reject(
			context, row, column,
			evaluator_explain(supply->converted[row],
							  &context->self->plan->table->columns[column],
							  context->err));

	/* A default failed.  That is not the row's fault, so it is not skipped. */
	(void) evaluator_explain(supply->row_defaults ? supply->row_defaults[row]
												  : supply->constant_default,
							 NULL, context->err);
	return directworker_reject(context, row, column, false);
}

/*
 * Store a tuple, or stage it.  One that fits no partition is staged too, so
 * that its error is in the server's words.
 */
INLINE RowOutcome
place(const BatchContext *context, uint32_t row, int leaf, Tuple tuple)
{
	const Plan *plan = context->self->plan;

	if (plan->routes != NULL && !plan->server_checks &&
		!plan->needs.has_siblings)
		leaf = route_tuple(plan->routes, &plan->layout, tuple);
	if (plan->server_checks || leaf < 0)
		return stage(context, row, leaf, tuple);
	return store_row(context, row, leaf, tuple);
}

RowOutcome
directworker_take(const BatchContext *context, uint32_t row, int leaf,
				  Tuple tuple)
{
	return place(context, row, leaf, tuple);
}

RowOutcome
directworker_flush(const BatchContext *context)
{
	return context->self->staged.len > 0 ? check_staged(context) : GO_ON;
}

/*
 * Build one row's tuple, and store or stage it.  When the builder needs the
 * server to convert a value, that column is converted for the rest of the
 * batch, and the row is built again.
 */
static inline RowOutcome
load_row(const BatchContext *context, uint32_t row)
{
	DirectWorker *self = context->self;
	const RowBatch *batch = context->batch;
	RowResult result;
	Tuple tuple;
	int column;

	if (batch->rows[row].fields == ROW_BAD)
		return reject(context, row, batch_row_error(batch, row, context->err));

	while ((result = row_build(self->builder, batch->data,
							   batch->fields + batch->rows[row].fields, row,
							   &tuple, &column)) == ROW_NEEDS_SERVER)
		if (!evaluator_convert(self->evaluator, batch, column, row,
							   context->err))
			return STOP_FAILED;
	if (result != ROW_BUILT)
		return reject_unbuilt(context, row, result, column);

	return place(context, row, 0, tuple);
}

/*
 * Get the row builder ready for a batch.  A builder knows one source's format
 * and order of fields, so another source needs a new one.
 */
static void
prepare_builder(DirectWorker *self, const RowBatch *batch)
{
	const Plan *plan = self->plan;
	const Source *source = batch->source;

	if (source != self->source)
	{
		row_builder_free(self->builder);
		self->builder = row_builder_create(
			&plan->layout, plan->types, plan->encoders[source->format->values],
			source->field_of_column, evaluator_supplies(self->evaluator));
		self->source = source;
	}
	row_builder_start(self->builder, batch->ascii);
}

bool
directworker_process(void *arg, Worker *worker, const RowBatch *batch,
					 LoadError *err)
{
	const BatchContext context = {arg, worker, batch, err};
	RowOutcome outcome = GO_ON;

	evaluator_start_batch(context.self->evaluator);
	if (!defaults_draw(context.self->defaults, worker, batch,
					   evaluator_supplies(context.self->evaluator), err))
		return false;
	prepare_builder(context.self, batch);
	for (uint32_t row = 0; row < batch->nrows && outcome == GO_ON; row++)
		outcome = load_row(&context, row);

	/*
	 * Check the staged tuples even after a bad row, since one of them may be
	 * bad too, and they come earlier in the input.
	 */
	return outcome != STOP_FAILED &&
		   directworker_flush(&context) != STOP_FAILED;
}
