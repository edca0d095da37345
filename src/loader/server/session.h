/*
 * session.h
 *	  Find out what a session is like, and which of its settings a load changes.
 */
#ifndef BULKFILL_SESSION_H
#define BULKFILL_SESSION_H

#include <libpq-fe.h>
#include <stdbool.h>
#include "base/memory.h"

/* What input functions read, beyond the settings that libpq is told of. */
typedef struct InputSettings
{
	bool array_nulls_off;
	bool has_own_abbreviations; /* of time zones */
} InputSettings;

/* The settings that limit how long a silent client keeps its session. */
#define NUM_TCP_SETTINGS 4

/* What the first connection found.  The others are taken to be alike. */
typedef struct Session
{
	int server_version;
	bool pooled;
	bool has_own_name; /* the user chose its application_name */
	InputSettings input;

	bool may_hide_parameters; /* from the server's log */
	bool may_hide_explained;  /* and from that of auto_explain */
	bool logs_parameters; /* it would log them, and may not be told not to */
	bool checks_client;	  /* it has a client_connection_check_interval */
	bool tcp_too_slow[NUM_TCP_SETTINGS];
} Session;

/* The query whose answer session_read takes. */
extern const char session_sql[];

extern Session session_read(const PGconn *conn, const PGresult *answer);

/*
 * Append the statements that give a session the load's settings.  Behind a
 * pooler, they last only for the transaction, or its next client would get
 * them.
 */
extern void session_write_settings(const Session *session, Buffer *sql);

/*
 * Return a statement that some servers' systems refuse, and that a load can do
 * without; or NULL.  It must run outside a transaction.
 */
extern const char *session_optional_setting(const Session *session);

#endif
