/*
 * connection.c
 *	  Connections to the server, safe to share between threads.
 *
 * A connection is in libpq's pipeline mode only while statements from
 * connection_send are under way.  Each has a sync of its own, so outside a
 * transaction block each is a transaction, and none is skipped when another
 * fails.
 */
#include "loader/server/connection.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/protocol.h"
#include "loader/display/progress.h"

#define MAX_PARAMS 16
#define MAX_PREPARED 2
#define DATETIME_FIELD_OVERFLOW "22008"
#define IN_FAILED_TRANSACTION "25P02"

struct Connection
{
	const ConnectionOptions *options;
	Login *login;
	Session session;
	int pid;
	bool is_elsewhere; /* on another server than the first connection */
	const char *prepared[MAX_PREPARED]; /* their texts, and then NULLs */
	bool had_notice;
	char *culprit; /* the latest message with CULPRIT_SQLSTATE, or NULL */
	atomic_bool has_begun; /* a transaction, and so may hold locks while idle */

	pthread_mutex_t lock; /* guards the next six */
	PGconn *conn;
	int npending;		  /* statements sent, and not yet answered */
	LoadError last_error; /* its message is empty if there was none */
	ErrorOrigin origin;	  /* of that error */
	bool lost;			  /* last_error says why */
	double seconds;

	PGcancel *cancel; /* these two are under all_lock */
	Connection *next;
};

/* Parameters as libpq takes them. */
typedef struct ParamArrays
{
	const char *values[MAX_PARAMS];
	int lengths[MAX_PARAMS];
	int formats[MAX_PARAMS];
} ParamArrays;

static const char *const prepared_names[MAX_PREPARED] = {"pg_bulkfill_1",
														 "pg_bulkfill_2"};

static pthread_mutex_t all_lock = PTHREAD_MUTEX_INITIALIZER;
static Connection *all_connections;

/* Return a field of an error or a notice, or "" if it has no such field. */
static const char *
result_field(const PGresult *result, int code)
{
	const char *value = PQresultErrorField(result, code);

	return value != NULL ? value : "";
}

/*
 * Pass a notice from the server to the display.  One with PHASE_SQLSTATE is
 * not printed: with it, the extension announces a new phase of the load.  Nor
 * is one with CULPRIT_SQLSTATE, or the error that ends an idle session, which
 * its next statement reports.
 */
static void
receive_notice(void *arg, const PGresult *result)
{
	const char *message = result_field(result, PG_DIAG_MESSAGE_PRIMARY);
	const char *severity = result_field(result, PG_DIAG_SEVERITY_NONLOCALIZED);
	Connection *connection = arg;

	if (strcmp(severity, "FATAL") == 0)
	{
		connection_error(connection, result, &connection->last_error);
		connection->lost = true;
		return;
	}
	connection->had_notice = true;
	if (strcmp(result_field(result, PG_DIAG_SQLSTATE), CULPRIT_SQLSTATE) == 0)
	{
		free(connection->culprit);
		connection->culprit = memory_strdup(message);
		return;
	}
	if (strcmp(result_field(result, PG_DIAG_SQLSTATE), PHASE_SQLSTATE) == 0)
	{
		progress_set_phase(strcmp(message, "indexes") == 0 ? PHASE_INDEXES
														   : PHASE_CONSTRAINTS);
		return;
	}
	progress_notice(strcmp(severity, "WARNING") == 0, message);
}

/*
 * Change a setting, unless the value is NULL; if "local", for this transaction
 * alone.  The value comes from an option, so an invalid one is wrong usage.
 */
static bool
set_if_given(Connection *connection, const char *name, const char *value,
			 bool local, LoadError *err)
{
	Param params[] = {TEXT_PARAM(name), TEXT_PARAM(value), BOOL_PARAM(local)};
	PGresult *result;

	if (value == NULL)
		return true;
	result = connection_query(
		connection, "SELECT pg_catalog.set_config($1, $2, $3)", 3, params, err);
	PQclear(result);
	if (result == NULL && strncmp(err->sqlstate, "22", 2) == 0)
		err->outcome = OUTCOME_USAGE;
	return result != NULL;
}

/* Apply --datestyle and --timezone, to the transaction or the session. */
static bool
set_value_styles(Connection *connection, bool local, LoadError *err)
{
	const ConnectionOptions *options = connection->options;

	return set_if_given(connection, "DateStyle", options->datestyle, local,
						err) &&
		   set_if_given(connection, "TimeZone", options->timezone, local, err);
}

/* Apply the load's settings, for as long as session.h says. */
static bool
apply_settings(Connection *connection, LoadError *err)
{
	Buffer sql = {0};
	bool ok;

	session_write_settings(&connection->session, &sql);
	ok = connection_execute(connection, sql.data, err);
	buffer_free(&sql);
	return ok;
}

/*
 * Give a new session the load's settings.
 *
 * Poolers carry DateStyle and TimeZone from backend to backend, but would leave
 * our other settings to their next client.  Behind a pooler, connection_begin
 * therefore applies those for each transaction.
 */
static bool
configure(Connection *connection, LoadError *err)
{
	const char *optional = session_optional_setting(&connection->session);
	LoadError ignored;

	if (optional != NULL)
		(void) connection_execute(connection, optional, &ignored);
	return (connection->session.pooled || apply_settings(connection, err)) &&
		   set_value_styles(connection, false, err);
}

bool
connection_begin(Connection *connection, const char *modes, LoadError *err)
{
	char sql[64];

	snprintf(sql, sizeof(sql), "BEGIN%s%s", modes[0] != '\0' ? " " : "", modes);
	connection->has_begun = true;
	if (!connection_execute(connection, sql, err))
		return false;
	return !connection->session.pooled ||
		   (apply_settings(connection, err) &&
			set_value_styles(connection, true, err));
}

/* Fill in connection->session, for the first connection. */
static bool
examine_session(Connection *connection, LoadError *err)
{
	PGresult *answer = connection_query(connection, session_sql, 0, NULL, err);

	if (answer == NULL)
		return false;
	connection->session = session_read(connection->conn, answer);
	PQclear(answer);
	return true;
}

/* Refuse a server that is older than PostgreSQL 15. */
static bool
check_server_version(const Connection *connection, LoadError *err)
{
	if (PQserverVersion(connection->conn) >= 150000)
		return true;
	error_set(err, "cannot load into a server of version %s",
			  PQparameterStatus(connection->conn, "server_version"));
	error_detail(err, "PostgreSQL 15 or later is required.");
	return false;
}

/* Make a Connection that owns conn, and list it for connection_cancel. */
static Connection *
wrap(PGconn *conn, const ConnectionOptions *options, bool is_elsewhere)
{
	Connection *connection = memory_alloc(1, sizeof(Connection));

	connection->options = options;
	connection->login = login_create(conn);
	connection->conn = conn;
	connection->is_elsewhere = is_elsewhere;
	connection->pid = PQbackendPID(conn);
	connection->cancel = PQgetCancel(conn);
	pthread_mutex_init(&connection->lock, NULL);
	PQsetNoticeReceiver(conn, receive_notice, connection);

	pthread_mutex_lock(&all_lock);
	connection->next = all_connections;
	all_connections = connection;
	pthread_mutex_unlock(&all_lock);
	return connection;
}

/* Make the first Connection to a server.  conn may be NULL, after a failure. */
static Connection *
adopt(PGconn *conn, const ConnectionOptions *options, bool is_elsewhere,
	  LoadError *err)
{
	Connection *connection;

	if (conn == NULL)
		return NULL;
	connection = wrap(conn, options, is_elsewhere);
	if (check_server_version(connection, err) &&
		examine_session(connection, err) && configure(connection, err))
		return connection;
	connection_close(connection);
	return NULL;
}

Connection *
connection_open(const ConnectionOptions *options, LoadError *err)
{
	return adopt(login_connect(options, err), options, false, err);
}

Connection *
connection_open_elsewhere(const Connection *first, Address address,
						  LoadError *err)
{
	return adopt(login_connect_elsewhere(first->conn, address, err),
				 first->options, true, err);
}

Connection *
connection_clone(const Connection *first, LoadError *err)
{
	PGconn *conn = login_reconnect(first->login, err);
	Connection *connection;

	if (conn == NULL)
		return NULL;
	connection = wrap(conn, first->options, first->is_elsewhere);
	connection->session = first->session;
	if (configure(connection, err))
		return connection;
	connection_close(connection);
	return NULL;
}

void
connection_close(Connection *connection)
{
	if (connection == NULL)
		return;
	connection_shield(connection);
	PQfreeCancel(connection->cancel);
	PQfinish(connection->conn);
	login_free(connection->login);
	free(connection->culprit);
	pthread_mutex_destroy(&connection->lock);
	free(connection);
}

void
connection_shield(Connection *connection)
{
	Connection **link = &all_connections;

	pthread_mutex_lock(&all_lock);
	while (*link != NULL && *link != connection)
		link = &(*link)->next;
	if (*link != NULL)
		*link = connection->next;
	pthread_mutex_unlock(&all_lock);
}

void
connection_cancel(int pid)
{
	char ignored[256];

	pthread_mutex_lock(&all_lock);
	for (Connection *each = all_connections; each != NULL; each = each->next)
		if (pid == ALL_CONNECTIONS || (pid == each->pid && !each->is_elsewhere))
			(void) PQcancel(each->cancel, ignored, sizeof(ignored));
	pthread_mutex_unlock(&all_lock);
}

int
connection_list_pids(bool begun_only, Buffer *array)
{
	int count = 0;

	buffer_printf(array, "{");
	pthread_mutex_lock(&all_lock);
	for (Connection *each = all_connections; each != NULL; each = each->next)
		if (!each->is_elsewhere && (each->has_begun || !begun_only))
			buffer_printf(array, "%s%d", count++ > 0 ? "," : "", each->pid);
	pthread_mutex_unlock(&all_lock);
	buffer_printf(array, "}");
	return count;
}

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

PGconn *
connection_handle(const Connection *connection)
{
	return connection->conn;
}

int
connection_pid(const Connection *connection)
{
	return connection->pid;
}

bool
connection_is_elsewhere(const Connection *connection)
{
	return connection->is_elsewhere;
}

bool
connection_is_lost(const Connection *connection)
{
	return connection->lost;
}

bool
connection_had_notice(const Connection *connection)
{
	return connection->had_notice;
}

ErrorOrigin
connection_error_origin(const Connection *connection)
{
	return connection->origin;
}

const char *
connection_culprit(const Connection *connection)
{
	return connection->culprit;
}

bool
connection_is_pooled(const Connection *connection)
{
	return connection->session.pooled;
}

const Session *
connection_session(const Connection *connection)
{
	return &connection->session;
}

bool
connection_has_datestyle(const Connection *connection)
{
	return connection->options->datestyle != NULL;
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
