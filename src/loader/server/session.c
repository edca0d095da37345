/*
 * session.c
 *	  Find out what a session is like, and which of its settings a load changes.
 *
 * Nothing here talks to the server; connection.c runs the statements.
 */
#include "loader/server/session.h"

#include <stdlib.h>
#include <string.h>

#include "loader/server/login.h"

/* clang-format off */
#define SETTING(name) "pg_catalog.current_setting('" name "', true)"
#define DIFFERS(name, value) SETTING(name) " OPERATOR(pg_catalog.<>) '" value "'"
#define MAY_SET(name) \
	DIFFERS(name, "0") " AND pg_catalog.has_parameter_privilege('" name "', 'SET')"

const char session_sql[] =
	"SELECT pg_catalog.pg_backend_pid(), "
	DIFFERS("array_nulls", "on") ", "
	DIFFERS("timezone_abbreviations", "Default") ", "
	MAY_SET("log_parameter_max_length") ", "
	MAY_SET("auto_explain.log_parameter_max_length") ", "
	DIFFERS("log_parameter_max_length", "0") " AND ("
		"NOT " DIFFERS("log_statement", "all")
		" OR " DIFFERS("log_min_duration_statement", "-1")
		" OR " DIFFERS("log_min_duration_sample", "-1")
		" OR " DIFFERS("log_transaction_sample_rate", "0") "), "
	DIFFERS("client_connection_check_interval", "0") ", "
	"pg_catalog.inet_client_addr() IS NOT NULL, "
	SETTING("tcp_keepalives_idle") ", " SETTING("tcp_keepalives_interval") ", "
	SETTING("tcp_keepalives_count") ", " SETTING("tcp_user_timeout");
/* clang-format on */

enum
{
	FOUND_PID,
	FOUND_ARRAY_NULLS_OFF,
	FOUND_OWN_ABBREVIATIONS,
	FOUND_MAY_HIDE_PARAMETERS,
	FOUND_MAY_HIDE_EXPLAINED,
	FOUND_LOGS_PARAMETERS,
	FOUND_CHECKS_CLIENT,
	FOUND_USES_TCP,
	FOUND_TCP_SETTINGS
};

/*
 * With these, the server gives up a vanished client, and its locks, after a
 * minute.  The last is for a client that vanishes with an answer
 * unacknowledged, since no keepalives are sent then.  They are in the order of
 * session_sql.
 */
static const struct
{
	const char *name;
	long most;
} tcp_settings[NUM_TCP_SETTINGS] = {{"tcp_keepalives_idle", 30},
									{"tcp_keepalives_interval", 10},
									{"tcp_keepalives_count", 3},
									{"tcp_user_timeout", 60000}};

static bool
get_flag(const PGresult *answer, int column)
{
	return *PQgetvalue(answer, 0, column) == 't';
}

static long
get_number(const PGresult *answer, int column)
{
	return strtol(PQgetvalue(answer, 0, column), NULL, 10);
}

Session
session_read(const PGconn *conn, const PGresult *answer)
{
	const char *name = PQparameterStatus(conn, "application_name");
	Session session = {
		.server_version = PQserverVersion(conn),

		/*
		 * A pooler makes up the process id that it gives its clients at login.
		 */
		.pooled = get_number(answer, FOUND_PID) != PQbackendPID(conn),
		.has_own_name = name == NULL || strcmp(name, APPLICATION_NAME) != 0,
		.input = {get_flag(answer, FOUND_ARRAY_NULLS_OFF),
				  get_flag(answer, FOUND_OWN_ABBREVIATIONS)},
		.may_hide_parameters = get_flag(answer, FOUND_MAY_HIDE_PARAMETERS),
		.may_hide_explained = get_flag(answer, FOUND_MAY_HIDE_EXPLAINED),
		.checks_client = get_flag(answer, FOUND_CHECKS_CLIENT)};

	session.logs_parameters =
		get_flag(answer, FOUND_LOGS_PARAMETERS) && !session.may_hide_parameters;

	/* Behind a pooler, the server's socket does not lead to us. */
	for (int i = 0; i < NUM_TCP_SETTINGS; i++)
	{
		long value = get_number(answer, FOUND_TCP_SETTINGS + i);

		session.tcp_too_slow[i] = get_flag(answer, FOUND_USES_TCP) &&
								  !session.pooled &&
								  (value <= 0 || value > tcp_settings[i].most);
	}
	return session;
}

/* Append a SET statement. */
static void
write_setting(const Session *session, const char *name, long value, Buffer *sql)
{
	buffer_printf(sql, "SET %s %s = %ld; ",
				  session->pooled ? "LOCAL" : "SESSION", name, value);
}

void
session_write_settings(const Session *session, Buffer *sql)
{
	/*
	 * A load is one long transaction, in which a session may idle while others
	 * work.
	 */
	write_setting(session, "statement_timeout", 0, sql);
	write_setting(session, "idle_in_transaction_session_timeout", 0, sql);
	write_setting(session, "idle_session_timeout", 0, sql);
	if (session->server_version >= 170000)
		write_setting(session, "transaction_timeout", 0, sql);

	/*
	 * The planner takes our catalog queries for costly enough to be compiled.
	 */
	write_setting(session, "jit", 0, sql);

	/* Our parameters are the table's rows, which COPY would not log. */
	write_setting(session, "log_parameter_max_length_on_error", 0, sql);
	if (session->may_hide_parameters)
		write_setting(session, "log_parameter_max_length", 0, sql);
	if (session->may_hide_explained)
		write_setting(session, "auto_explain.log_parameter_max_length", 0, sql);

	for (int i = 0; i < NUM_TCP_SETTINGS; i++)
		if (session->tcp_too_slow[i])
			write_setting(session, tcp_settings[i].name, tcp_settings[i].most,
						  sql);
}

/*
 * Without this, a backend that builds an index or awaits a lock would not
 * notice its loss.
 */
const char *
session_optional_setting(const Session *session)
{
	return session->pooled || session->checks_client
			   ? NULL
			   : "SET client_connection_check_interval = '2s'";
}
