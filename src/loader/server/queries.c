/*
 * queries.c
 *	  Run statements on a connection, and turn their failures into errors.
 *
 * A connection is in libpq's pipeline mode only while statements from
 * connection_send are under way.  Each has a sync of its own, so outside a
 * transaction block each is a transaction, and none is skipped when another
 * fails.
 */
#include "loader/server/connection.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "loader/server/connectionstate.h"

#define MAX_PARAMS 16
#define DATETIME_FIELD_OVERFLOW "22008"
#define IN_FAILED_TRANSACTION "25P02"

/* Parameters as libpq takes them. */
typedef struct ParamArrays
{
	const char *values[MAX_PARAMS];
	int lengths[MAX_PARAMS];
	int formats[MAX_PARAMS];
} ParamArrays;

static const char *const prepared_names[MAX_PREPARED] = {"pg_bulkfill_1",
														 "pg_bulkfill_2"};

/*
 * The server suggests another DateStyle for any impossible date.  The input's
 * own hint names --datestyle where that would help.
 */
void
connection_adopt_hint(const char *hint, LoadError *err)
{
	if (strcmp(err->sqlstate, DATETIME_FIELD_OVERFLOW) != 0)
		error_hint(err, "%s", hint);
}

bool
connection_error(const Connection *connection, const PGresult *result,
				 LoadError *err)
{
	const char *sqlstate = result_field(result, PG_DIAG_SQLSTATE);

	if (sqlstate[0] == '\0')
	{
		const char *text = result != NULL ? PQresultErrorMessage(result) : "";

		if (text[0] == '\0')
			text = PQerrorMessage(connection->conn);
		return login_libpq_error(
			text[0] != '\0' ? text : "unexpected answer from the server", err);
	}
	error_set(err, "%s", result_field(result, PG_DIAG_MESSAGE_PRIMARY));
	error_detail(err, "%s", result_field(result, PG_DIAG_MESSAGE_DETAIL));
	error_sqlstate(err, sqlstate);

	/* This detail has a line for each process, and none of the user's text. */
	if (strcmp(sqlstate, SQLSTATE_DEADLOCK) == 0)
		for (char *end = err->detail; (end = strchr(end, '\n')) != NULL;)
			*end = ' ';

	/* TRUNCATE ... CASCADE, which it suggests, would empty other tables. */
	if (strcmp(result_field(result, PG_DIAG_SOURCE_FUNCTION),
			   "heap_truncate_check_FKs") != 0)
		connection_adopt_hint(result_field(result, PG_DIAG_MESSAGE_HINT), err);
	return false;
}

/* Describe where a failed result, which may be NULL, comes from. */
static ErrorOrigin
read_origin(const PGresult *result)
{
	ErrorOrigin origin = {.nested =
							  *result_field(result, PG_DIAG_CONTEXT) != '\0'};

	snprintf(origin.table, sizeof(origin.table), "%s",
			 result_field(result, PG_DIAG_TABLE_NAME));
	snprintf(origin.column, sizeof(origin.column), "%s",
			 result_field(result, PG_DIAG_COLUMN_NAME));
	snprintf(origin.constraint, sizeof(origin.constraint), "%s",
			 result_field(result, PG_DIAG_CONSTRAINT_NAME));
	return origin;
}

/*
 * Fill err from a failed result, and remember the error.  Returns false.
 *
 * When threads share a connection, one's failure aborts the transaction, or
 * ends the session, and makes the others' statements fail too.  They all get
 * the first cause.
 */
static bool
fail(Connection *connection, const PGresult *result, LoadError *err)
{
	connection_error(connection, result, err);
	if (connection->lost || (connection->last_error.message[0] != '\0' &&
							 strcmp(err->sqlstate, IN_FAILED_TRANSACTION) == 0))
		*err = connection->last_error;
	connection->last_error = *err;
	connection->origin = read_origin(result);
	connection->lost |=
		PQstatus(connection->conn) == CONNECTION_BAD ||
		strcmp(result_field(result, PG_DIAG_SEVERITY_NONLOCALIZED), "FATAL") ==
			0;
	return false;
}

/* Is this the result of a statement that succeeded?  It may be NULL. */
static bool
succeeded(const PGresult *result)
{
	return PQresultStatus(result) == PGRES_COMMAND_OK ||
		   PQresultStatus(result) == PGRES_TUPLES_OK;
}

/* Wait for the oldest pending statement: its result, a NULL, and its sync. */
static bool
collect_one(Connection *connection, LoadError *err)
{
	PGresult *result = PQgetResult(connection->conn);
	bool ok = succeeded(result) || fail(connection, result, err);

	while (result != NULL)
	{
		PQclear(result);
		result = PQgetResult(connection->conn);
	}
	result = PQgetResult(connection->conn);
	if (ok && PQresultStatus(result) != PGRES_PIPELINE_SYNC)
		ok = fail(connection, result, err);
	PQclear(result);
	connection->npending--;
	return ok;
}

/* Wait for all pending statements, and keep the first failure. */
static bool
collect_all(Connection *connection, LoadError *err)
{
	LoadError later;
	bool ok = true;

	while (connection->npending > 0)
		ok = collect_one(connection, ok ? err : &later) && ok;
	if (PQpipelineStatus(connection->conn) != PQ_PIPELINE_OFF)
		(void) PQexitPipelineMode(connection->conn);
	return ok;
}

/* Lock the connection, and return the time of the call, to pass to leave. */
static double
enter(Connection *connection)
{
	double start = clock_now();

	pthread_mutex_lock(&connection->lock);
	return start;
}

/* Add the time since enter to the connection's total, and unlock it. */
static void
leave(Connection *connection, double start)
{
	connection->seconds += clock_now() - start;
	pthread_mutex_unlock(&connection->lock);
}

/* Rearrange parameters into the three arrays that libpq takes. */
static ParamArrays
split_params(int nparams, const Param *params)
{
	ParamArrays arrays = {0};

	if (nparams > MAX_PARAMS)
		abort();
	for (int i = 0; i < nparams; i++)
	{
		arrays.values[i] = params[i].data;
		arrays.lengths[i] = params[i].len;
		arrays.formats[i] = params[i].len >= 0;
	}
	return arrays;
}

/* Return the name under which a statement has been prepared, or NULL. */
static const char *
find_prepared(const Connection *connection, const char *sql)
{
	for (int i = 0; i < MAX_PREPARED; i++)
		if (connection->prepared[i] == sql)
			return prepared_names[i];
	return NULL;
}

/* Run a statement on a connection that has none pending; see run. */
static PGresult *
execute(Connection *connection, const char *sql, int nparams,
		const ParamArrays *arrays, int result_format)
{
	const char *name = find_prepared(connection, sql);

	if (result_format < 0)
		return PQexec(connection->conn, sql);
	if (name != NULL)
		return PQexecPrepared(connection->conn, name, nparams, arrays->values,
							  arrays->lengths, arrays->formats, result_format);
	return PQexecParams(connection->conn, sql, nparams, NULL, arrays->values,
						arrays->lengths, arrays->formats, result_format);
}

/*
 * Wait for any pending statements, then run sql and return its result, or NULL
 * on failure.  A result_format of 0 asks for text and 1 for binary.  With -1,
 * sql takes no parameters, and may hold several statements.
 */
static PGresult *
run(Connection *connection, const char *sql, int nparams, const Param *params,
	int result_format, LoadError *err)
{
	ParamArrays arrays = split_params(nparams, params);
	double start = enter(connection);
	PGresult *result = NULL;

	if (collect_all(connection, err))
	{
		result = execute(connection, sql, nparams, &arrays, result_format);
		if (!succeeded(result))
		{
			fail(connection, result, err);
			PQclear(result);
			result = NULL;
		}
	}
	leave(connection, start);
	return result;
}

PGresult *
connection_query(Connection *connection, const char *sql, int nparams,
				 const Param *params, LoadError *err)
{
	return run(connection, sql, nparams, params, 0, err);
}

PGresult *
connection_query_binary(Connection *connection, const char *sql, int nparams,
						const Param *params, LoadError *err)
{
	return run(connection, sql, nparams, params, 1, err);
}

bool
connection_ask(Connection *connection, const char *sql, const char *param,
			   bool *answer, LoadError *err)
{
	PGresult *result =
		run(connection, sql, param != NULL, &TEXT_PARAM(param), 0, err);

	*answer = PQntuples(result) > 0 && *PQgetvalue(result, 0, 0) == 't';
	PQclear(result);
	return result != NULL;
}

bool
connection_execute(Connection *connection, const char *sql, LoadError *err)
{
	PGresult *result = run(connection, sql, 0, NULL, -1, err);

	PQclear(result);
	return result != NULL;
}

bool
connection_executef(Connection *connection, LoadError *err, const char *format,
					...)
{
	va_list arguments;
	char *sql;
	bool ok;

	va_start(arguments, format);
	if (vasprintf(&sql, format, arguments) < 0)
		memory_exhausted();
	va_end(arguments);
	ok = connection_execute(connection, sql, err);
	free(sql);
	return ok;
}

bool
connection_prepare(Connection *connection, const char *sql, LoadError *err)
{
	int number = 0;
	PGresult *result;
	bool ok;

	if (find_prepared(connection, sql) != NULL)
		return true;
	while (connection->prepared[number] != NULL)
		if (++number == MAX_PREPARED)
			abort();
	result = PQprepare(connection->conn, prepared_names[number], sql, 0, NULL);
	if ((ok = succeeded(result) || fail(connection, result, err)))
		connection->prepared[number] = sql;
	PQclear(result);
	return ok;
}

/*
 * Fail because a statement could not be sent.  A server that has hung up may
 * have said why first, which libpq has read but not parsed.
 */
static bool
fail_to_send(Connection *connection, LoadError *err)
{
	PGresult *last = PQstatus(connection->conn) == CONNECTION_BAD
						 ? PQgetResult(connection->conn)
						 : NULL;

	fail(connection, last, err);
	PQclear(last);
	return false;
}

/*
 * Send a statement with a sync of its own, and collect the answers that have
 * come for earlier ones.  The caller holds the connection's lock.
 */
static bool
send_pipelined(Connection *connection, const char *sql, int nparams,
			   const ParamArrays *arrays, LoadError *err)
{
	PGconn *conn = connection->conn;
	const char *name = find_prepared(connection, sql);

	if (!PQenterPipelineMode(conn) ||
		!(name == NULL
			  ? PQsendQueryParams(conn, sql, nparams, NULL, arrays->values,
								  arrays->lengths, arrays->formats, 0)
			  : PQsendQueryPrepared(conn, name, nparams, arrays->values,
									arrays->lengths, arrays->formats, 0)) ||
		!PQpipelineSync(conn))
		return fail_to_send(connection, err);
	connection->npending++;

	/* Take the answers that have come; the newest statement has none yet. */
	if (connection->npending > 1)
		(void) PQconsumeInput(conn);
	while (connection->npending > 1 && !PQisBusy(conn))
		if (!collect_one(connection, err))
			return false;
	return true;
}

bool
connection_send(Connection *connection, const char *sql, int nparams,
				const Param *params, LoadError *err)
{
	ParamArrays arrays = split_params(nparams, params);
	double start = enter(connection);
	bool ok = send_pipelined(connection, sql, nparams, &arrays, err);

	leave(connection, start);
	return ok;
}

bool
connection_drain(Connection *connection, LoadError *err)
{
	double start = enter(connection);
	bool ok = collect_all(connection, err);

	leave(connection, start);
	return ok;
}

double
connection_seconds(Connection *connection)
{
	double seconds;

	pthread_mutex_lock(&connection->lock);
	seconds = connection->seconds;
	pthread_mutex_unlock(&connection->lock);
	return seconds;
}

void
param_add_element(Buffer *array, const char *element)
{
	bool is_first = array->len <= strlen("{}");

	array->len = is_first ? 0 : array->len - 1;
	buffer_printf(array, "%c\"", is_first ? '{' : ',');
	for (; *element != '\0'; element++)
		buffer_printf(array, "%s%c",
					  *element == '"' || *element == '\\' ? "\\" : "",
					  *element);
	buffer_printf(array, "\"}");
}
