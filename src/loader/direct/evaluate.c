/*
 * evaluate.c
 *	  Ask the server, a batch at a time, for what the client cannot be sure of.
 */
#include "loader/direct/evaluate.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "loader/target/blame.h"

/* The server's answers for one column, which the column's Supply points to. */
typedef struct ColumnAnswers
{
	VECTOR(Value) defaults; /* both vectors are indexed by row */
	VECTOR(Value) converted;
	PGresult *conversion; /* holds the bytes of the converted values */
} ColumnAnswers;

struct Evaluator
{
	const Plan *plan;
	Connection *own;
	Connection *leader;
	bool keep_going;

	Supply *supplies;
	ColumnAnswers *columns;
	PGresult *defaults;
	PGresult *verdicts;

	Buffer request;
	VECTOR(Value *) questions; /* where each answer to the request goes */
	Buffer encoded;
};

Evaluator *
evaluator_create(const Plan *plan, Connection *own, Connection *leader,
				 bool keep_going)
{
	Evaluator *evaluator = memory_alloc(1, sizeof(Evaluator));

	*evaluator = (Evaluator){
		.plan = plan, .own = own, .leader = leader, .keep_going = keep_going};
	evaluator->supplies = memory_alloc(plan->layout.natts, sizeof(Supply));
	evaluator->columns =
		memory_alloc(plan->layout.natts, sizeof(ColumnAnswers));
	return evaluator;
}

void
evaluator_free(Evaluator *evaluator)
{
	for (int i = 0; i < evaluator->plan->layout.natts; i++)
	{
		vector_free(&evaluator->columns[i].defaults);
		vector_free(&evaluator->columns[i].converted);
		PQclear(evaluator->columns[i].conversion);
	}
	PQclear(evaluator->defaults);
	PQclear(evaluator->verdicts);
	buffer_free(&evaluator->request);
	vector_free(&evaluator->questions);
	buffer_free(&evaluator->encoded);
	free(evaluator->supplies);
	free(evaluator->columns);
	free(evaluator);
}

const Supply *
evaluator_supplies(const Evaluator *evaluator)
{
	return evaluator->supplies;
}

/*
 * Send a request to one of the extension's functions, and return its result, or
 * NULL on failure.  This fills in the last two of the params, with the request
 * and keep_going; the caller fills in any before them.
 */
static PGresult *
ask(const Evaluator *evaluator, Connection *connection, const char *sql,
	Param *params, int nparams, const Buffer *request, LoadError *err)
{
	if (request->len > MAX_VALUE_BYTES)
	{
		error_set(err, "value is too long to send to the server");
		return NULL;
	}
	params[nparams - 2] = BINARY_PARAM(request->data, request->len);
	params[nparams - 1] = BOOL_PARAM(evaluator->keep_going);
	return connection_query_binary(connection, sql, nparams, params, err);
}

/* Empty the request and its list of questions, to build a new one. */
static void
start_request(Evaluator *evaluator)
{
	buffer_recycle(&evaluator->request);
	evaluator->questions.count = 0;
}

/* Note where to put the answer to the item just added to the request. */
static inline void
add_question(Evaluator *evaluator, Value *answer)
{
	vector_push(&evaluator->questions, answer);
}

/*
 * Put each answer in the result where its question asked for it.  Without
 * keep_going the server stops at its first error, and the questions after that
 * one get the same error.  A NULL result means that the call failed, and err is
 * already set.
 */
static bool
take_answers(const Evaluator *evaluator, const PGresult *result, LoadError *err)
{
	Value value = {NULL, VALUE_NULL};
	Message in;

	if (result == NULL)
		return false;
	in = message_open(result);
	for (size_t i = 0; i < evaluator->questions.count; i++)
	{
		if (evaluator->keep_going || value.len != VALUE_ERROR)
			value = message_get_value(&in);
		*evaluator->questions.items[i] = value;
	}
	return message_check(&in, err);
}

/*
 * List the columns that may need a default for each row, and return their
 * count.  They are in the order in which COPY's NextCopyFrom() evaluates them:
 * first the fields that may hold the default marker, then the columns that the
 * input leaves out.  The order shows when columns share a sequence.
 */
static int
list_drawn_columns(const Plan *plan, const Source *source, int *columns)
{
	int count = 0;

	for (int i = 0;
		 source->dialect.default_marker != NULL && i < source->nfields; i++)
	{
		int column = source->column_of_field[i];

		if (column >= 0 &&
			plan->columns[column].default_kind == DEFAULT_EACH_ROW)
			columns[count++] = column;
	}
	for (int i = 0; i < plan->layout.natts; i++)
		if (source->field_of_column[i] < 0 &&
			plan->columns[i].default_kind == DEFAULT_EACH_ROW)
			columns[count++] = i;
	return count;
}

/*
 * Build the request for a batch's per-row defaults: row by row, the attnum of
 * each column that needs one.  Rows known to be bad draw nothing.
 */
static void
request_defaults(Evaluator *evaluator, const RowBatch *batch)
{
	int columns[TUPLE_MAX_ATTS];
	int ncolumns = list_drawn_columns(evaluator->plan, batch->source, columns);

	start_request(evaluator);
	for (int i = 0; i < ncolumns; i++)
		evaluator->supplies[columns[i]].row_defaults = vector_reserve(
			&evaluator->columns[columns[i]].defaults, batch->nrows);

	for (uint32_t row = 0; row < batch->nrows; row++)
		for (int i = 0; i < ncolumns && batch->rows[row].fields != ROW_BAD; i++)
		{
			int field = batch->source->field_of_column[columns[i]];

			if (field >= 0 &&
				batch->fields[batch->rows[row].fields + field].len !=
					FIELD_DEFAULT)
				continue;
			message_put_word(&evaluator->request, columns[i] + 1);
			add_question(evaluator,
						 evaluator->columns[columns[i]].defaults.items + row);
		}
}

/*
 * Have the leader evaluate a batch's per-row defaults.  Batches take turns at
 * this, so that sequences number the rows in input order.  A batch that needs
 * no default still takes its turn.
 */
static bool
draw_defaults(Evaluator *evaluator, Worker *worker, const RowBatch *batch,
			  LoadError *err)
{
	Param params[2];

	request_defaults(evaluator, batch);
	if (!worker_await_turn(worker, TURN_DEFAULTS, err))
		return false;
	PQclear(evaluator->defaults);
	evaluator->defaults = NULL;
	if (evaluator->request.len > 0)
		evaluator->defaults = ask(evaluator, evaluator->leader,
								  "SELECT bulkfill.defaults($1, $2)", params, 2,
								  &evaluator->request, err);
	if (evaluator->request.len > 0 && evaluator->defaults == NULL)
		return false;
	worker_end_turn(worker, TURN_DEFAULTS);
	return evaluator->defaults == NULL ||
		   take_answers(evaluator, evaluator->defaults, err);
}

bool
evaluator_start_batch(Evaluator *evaluator, Worker *worker,
					  const RowBatch *batch, LoadError *err)
{
	const Plan *plan = evaluator->plan;

	for (int i = 0; i < plan->layout.natts; i++)
	{
		evaluator->supplies[i] =
			(Supply){.constant_default = plan->columns[i].constant_default};
		PQclear(evaluator->columns[i].conversion);
		evaluator->columns[i].conversion = NULL;
	}
	return !plan->ordered_defaults ||
		   draw_defaults(evaluator, worker, batch, err);
}

/*
 * Might the request hold a time such as "now", whose meaning depends on the
 * transaction?  If so the leader must convert it, so that all rows agree.  A
 * false match only sends the request to the leader needlessly.
 */
static bool
mentions_now(const Buffer *request)
{
	static const char *const words[] = {"now", "today", "tomorrow",
										"yesterday"};

	for (size_t i = 0; i < request->len; i++)
	{
		char c = (char) (request->data[i] | 0x20);

		for (size_t w = 0;
			 (c == 'n' || c == 't' || c == 'y') && w < lengthof_array(words);
			 w++)
			if (request->len - i >= strlen(words[w]) &&
				strncasecmp(request->data + i, words[w], strlen(words[w])) == 0)
				return true;
	}
	return false;
}

/*
 * Build the request to convert a column's values, from first_row to the end of
 * the batch.  It holds those that the client cannot encode, and also nulls if
 * the type is a domain whose constraints must see them.  Each answer will go to
 * values[row].
 */
static void
request_conversions(Evaluator *evaluator, const RowBatch *batch, int column,
					uint32_t first_row, Value *values)
{
	const Plan *plan = evaluator->plan;
	const Encoder *encoder =
		plan->encoders[batch->source->format->values][column];
	int number = batch->source->field_of_column[column];

	start_request(evaluator);
	for (uint32_t row = first_row; row < batch->nrows; row++)
	{
		Field field;

		if (batch->rows[row].fields == ROW_BAD)
			continue;
		field = batch->fields[batch->rows[row].fields + number];
		buffer_recycle(&evaluator->encoded);

		if (field.len == FIELD_NULL && plan->types[column].checks_nulls)
			message_put_word(&evaluator->request, WIRE_NULL);
		else if (field.len >= 0 &&
				 (encoder == NULL ||
				  !encoder_encode(encoder, batch->data + field.offset,
								  (size_t) field.len, &evaluator->encoded)))
			message_put_string(&evaluator->request, batch->data + field.offset,
							   (size_t) field.len);
		else
			continue;
		add_question(evaluator, &values[row]);
	}
}

bool
evaluator_convert(Evaluator *evaluator, const RowBatch *batch, int column,
				  uint32_t first_row, LoadError *err)
{
	const Plan *plan = evaluator->plan;
	ColumnAnswers *answers = &evaluator->columns[column];
	Value *values = vector_reserve(&answers->converted, batch->nrows);
	bool binary = batch->source->format->values == FORM_BINARY;
	char type[12];
	char typmod[12];
	Param params[5] = {TEXT_PARAM(type), TEXT_PARAM(typmod),
					   BOOL_PARAM(binary)};
	bool needs_leader;

	snprintf(type, sizeof(type), "%u", plan->table->columns[column].type);
	snprintf(typmod, sizeof(typmod), "%d", plan->table->columns[column].typmod);
	request_conversions(evaluator, batch, column, first_row, values);
	needs_leader =
		plan->columns[column].leader_converts ||
		(!binary && plan->table->input_columns[column].kind != COLUMN_TEXT &&
		 mentions_now(&evaluator->request));

	answers->conversion =
		ask(evaluator, needs_leader ? evaluator->leader : evaluator->own,
			"SELECT bulkfill.convert($1, $2, $3, $4, $5)", params, 5,
			&evaluator->request, err);
	evaluator->supplies[column].converted = values;
	return take_answers(evaluator, answers->conversion, err);
}

bool
evaluator_check_rows(Evaluator *evaluator, const Buffer *tuples,
					 Message *verdicts, LoadError *err)
{
	Param params[2];

	PQclear(evaluator->verdicts);
	evaluator->verdicts =
		ask(evaluator, evaluator->leader, "SELECT bulkfill.check_rows($1, $2)",
			params, 2, tuples, err);
	if (evaluator->verdicts == NULL)
		return false;
	*verdicts = message_open(evaluator->verdicts);
	return true;
}

bool
evaluator_explain(Value error, const Column *column, LoadError *err)
{
	const char *message = error.data + strlen(error.data) + 1;
	const char *detail = message + strlen(message) + 1;
	const char *hint = detail + strlen(detail) + 1;
	const char *context = hint + strlen(hint) + 1;

	error_set(err, "%s", message);
	error_detail(err, "%s", detail);
	error_sqlstate(err, error.data);
	connection_adopt_hint(hint, err);
	return blame_falls_on_row(
		(RowError){err->sqlstate, column,
				   context < message_error_end(error) && context[0] != '\0'});
}
