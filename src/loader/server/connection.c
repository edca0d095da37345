/*
 * connection.c
 *	  Open, configure, cancel and close connections to the server.
 *
 * queries.c runs the statements on them.
 */
#include "loader/server/connection.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/protocol.h"
#include "loader/display/progress.h"
#include "loader/server/connectionstate.h"

static pthread_mutex_t all_lock = PTHREAD_MUTEX_INITIALIZER;
static Connection *all_connections;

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

void
connection_roll_back(Connection *connection)
{
	PGTransactionStatusType status;
	LoadError ignored;

	(void) connection_drain(connection, &ignored);
	status = PQtransactionStatus(connection->conn);
	if (status != PQTRANS_IDLE && status != PQTRANS_UNKNOWN)
		(void) connection_execute(connection, "ROLLBACK", &ignored);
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
