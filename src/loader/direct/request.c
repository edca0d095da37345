/*
 * request.c
 *	  Put a list of questions to one of the extension's functions.
 */
#include "loader/direct/request.h"

void
request_clear(Request *request)
{
	buffer_recycle(&request->questions);
	request->places.count = 0;
	PQclear(request->result);
	request->result = NULL;
}

void
request_free(Request *request)
{
	buffer_free(&request->questions);
	vector_free(&request->places);
	PQclear(request->result);
}

bool
request_ask(Request *request, Connection *connection, const char *sql,
			Param *params, int nparams, bool keep_going, LoadError *err)
{
	Value value = {NULL, VALUE_NULL};
	Message in;

	if (request->places.count == 0)
		return true;
	if (request->questions.len > MAX_VALUE_BYTES)
		return error_set(err, "value is too long to send to the server");
	params[nparams - 2] =
		BINARY_PARAM(request->questions.data, request->questions.len);
	params[nparams - 1] = BOOL_PARAM(keep_going);
	request->result =
		connection_query_binary(connection, sql, nparams, params, err);
	if (request->result == NULL)
		return false;

	in = message_open(request->result);
	for (size_t i = 0; i < request->places.count; i++)
	{
		if (keep_going || value.len != VALUE_ERROR)
			value = message_get_value(&in);
		*request->places.items[i] = value;
	}
	return message_check(&in, err);
}
