/*
 * evaluate.c
 *	  Ask the server, a batch at a time, for what the client cannot be sure of.
 */
#include "loader/direct/evaluate.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "loader/direct/request.h"
#include "loader/target/blame.h"

static const char screen_sql[] = "SELECT bulkfill.screen_rows($1, $2, $3)";

/*
 * The conversion of one column's values, which the column's Supply points to.
 */
typedef struct Conversion
{
	Request request;
	VECTOR(Value) values; /* by row */
} Conversion;

struct Evaluator
{
	const Plan *plan;
	Servers servers;
	Connection *converter; /* see evaluator_delegate */
	const Oid *converter_types;

	Supply *supplies;
	Conversion *conversions; /* by column */
	Buffer encoded;
	Request domain; /* for one value */

	Request screening;
	Request checking;
	VECTOR(RowVerdict) verdicts;
};

bool
evaluator_prepare(const Plan *plan, Connection *own, LoadError *err)
{
	return !plan->server_checks || !plan->screens ||
		   connection_prepare(own, screen_sql, err);
}

Evaluator *
evaluator_create(const Plan *plan, Servers servers)
{
	Evaluator *evaluator = memory_alloc(1, sizeof(Evaluator));

	*evaluator = (Evaluator){.plan = plan, .servers = servers};
	evaluator->supplies = memory_alloc(plan->layout.natts, sizeof(Supply));
	evaluator->conversions =
		memory_alloc(plan->layout.natts, sizeof(Conversion));
	return evaluator;
}

void
evaluator_free(Evaluator *evaluator)
{
	for (int i = 0; i < evaluator->plan->layout.natts; i++)
	{
		request_free(&evaluator->conversions[i].request);
		vector_free(&evaluator->conversions[i].values);
	}
	buffer_free(&evaluator->encoded);
	request_free(&evaluator->domain);
	request_free(&evaluator->screening);
	request_free(&evaluator->checking);
	vector_free(&evaluator->verdicts);
	free(evaluator->supplies);
	free(evaluator->conversions);
	free(evaluator);
}

void
evaluator_delegate(Evaluator *evaluator, Connection *converter,
				   const Oid *types)
{
	evaluator->converter = converter;
	evaluator->converter_types = types;
}

Supply *
evaluator_supplies(const Evaluator *evaluator)
{
	return evaluator->supplies;
}

void
evaluator_start_batch(Evaluator *evaluator)
{
	const Plan *plan = evaluator->plan;

	for (int i = 0; i < plan->layout.natts; i++)
	{
		evaluator->supplies[i] =
			(Supply){.constant_default = plan->columns[i].constant_default};
		request_clear(&evaluator->conversions[i].request);
	}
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
	Request *request = &evaluator->conversions[column].request;

	for (uint32_t row = first_row; row < batch->nrows; row++)
	{
		Field field;

		if (batch->rows[row].fields == ROW_BAD)
			continue;
		field = batch->fields[batch->rows[row].fields + number];
		buffer_recycle(&evaluator->encoded);

		if (field.len == FIELD_NULL && plan->types[column].checks_nulls)
			message_put_word(&request->questions, WIRE_NULL);
		else if (field.len >= 0 &&
				 (encoder == NULL ||
				  !encoder_encode(encoder, batch->data + field.offset,
								  (size_t) field.len, &evaluator->encoded)))
			message_put_string(&request->questions, batch->data + field.offset,
							   (size_t) field.len);
		else
			continue;
		request_expect(request, &values[row]);
	}
}

/* Have the server convert a request's fields to a column's own type. */
static bool
ask_to_convert(const Evaluator *evaluator, const RowBatch *batch, int column,
			   Request *request, LoadError *err)
{
	const Plan *plan = evaluator->plan;
	const Servers *servers = &evaluator->servers;
	bool binary = batch->source->format->values == FORM_BINARY;
	char type[12];
	char typmod[12];
	Param params[5] = {TEXT_PARAM(type), TEXT_PARAM(typmod),
					   BOOL_PARAM(binary)};
	bool needs_leader =
		plan->columns[column].leader_converts ||
		(!binary && plan->table->input_columns[column].kind != COLUMN_TEXT &&
		 mentions_now(&request->questions));
	Connection *connection = needs_leader ? servers->leader : servers->own;
	Oid oid = plan->table->columns[column].type;

	if (!binary && evaluator->converter != NULL &&
		evaluator->converter_types[column] != InvalidOid)
	{
		connection = evaluator->converter;
		oid = evaluator->converter_types[column];
	}
	snprintf(type, sizeof(type), "%u", oid);
	snprintf(typmod, sizeof(typmod), "%d", plan->table->columns[column].typmod);
	return request_ask(request, connection,
					   "SELECT bulkfill.convert($1, $2, $3, $4, $5)", params, 5,
					   servers->keep_going, err);
}

bool
evaluator_convert(Evaluator *evaluator, const RowBatch *batch, int column,
				  uint32_t first_row, LoadError *err)
{
	Conversion *conversion = &evaluator->conversions[column];
	Value *values = vector_reserve(&conversion->values, batch->nrows);

	request_conversions(evaluator, batch, column, first_row, values);
	evaluator->supplies[column].converted = values;
	return ask_to_convert(evaluator, batch, column, &conversion->request, err);
}

bool
evaluator_try_domain(Evaluator *evaluator, const RowBatch *batch, uint32_t row,
					 int column, Value *result, LoadError *err)
{
	Request *request = &evaluator->domain;
	int number = batch->source->field_of_column[column];
	Field field = number >= 0 ? batch->fields[batch->rows[row].fields + number]
							  : (Field){0, FIELD_DEFAULT};

	*result = (Value){NULL, VALUE_NULL};
	if (!evaluator->plan->columns[column].screens_domain ||
		field.len == FIELD_DEFAULT)
		return true;
	request_clear(request);
	if (field.len == FIELD_NULL)
		message_put_word(&request->questions, WIRE_NULL);
	else
		message_put_string(&request->questions, batch->data + field.offset,
						   (size_t) field.len);
	request_expect(request, result);
	return ask_to_convert(evaluator, batch, column, request, err);
}

/* Have the worker's writer answer for the tuples that it finds good. */
static bool
screen(Evaluator *evaluator, Buffer *tuples, RowVerdict *verdicts, size_t count,
	   LoadError *err)
{
	const Servers *servers = &evaluator->servers;
	Request *request = &evaluator->screening;
	Param params[3] = {BINARY_PARAM(servers->token.data, servers->token.len)};
	bool ok;

	request_clear(request);
	for (size_t i = 0; i < count; i++)
		request_expect(request, &verdicts[i].answer);

	/* The tuples are only lent, to spare a copy. */
	request->questions = *tuples;
	ok = request_ask(request, servers->own, screen_sql, params, 3,
					 servers->keep_going, err);
	request->questions = (Buffer){0};
	return ok;
}

const RowVerdict *
evaluator_check_rows(Evaluator *evaluator, Buffer *tuples, size_t count,
					 LoadError *err)
{
	RowVerdict *verdicts = vector_reserve(&evaluator->verdicts, count);
	Request *request = &evaluator->checking;
	Message in = message_within((Value){tuples->data, (int32_t) tuples->len});
	bool screens = evaluator->plan->screens;
	Param params[2];

	if (screens && !screen(evaluator, tuples, verdicts, count, err))
		return NULL;
	request_clear(request);
	for (size_t i = 0; i < count; i++)
	{
		const char *start = in.next;
		Value tuple;

		if (evaluator->plan->needs.has_siblings)
			(void) message_get_word(&in);
		tuple = message_get_value(&in);
		verdicts[i].tuple = tuple;
		verdicts[i].was_doubted = !screens || verdicts[i].answer.len < 0;
		if (!verdicts[i].was_doubted)
			continue;
		buffer_append(&request->questions, start, (size_t) (in.next - start));
		request_expect(request, &verdicts[i].answer);
	}
	return request_ask(request, evaluator->servers.leader,
					   "SELECT bulkfill.check_rows($1, $2)", params, 2,
					   evaluator->servers.keep_going, err)
			   ? verdicts
			   : NULL;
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
