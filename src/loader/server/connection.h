/*
 * connection.h
 *	  Connections to the server, safe to share between threads.
 *
 * Every connection of a load has the same session settings: the user's, with
 * --datestyle and --timezone, and with the changes that session.c makes.
 * client_encoding and search_path stay the user's, so our own SQL
 * qualifies every name and operator, and data travels as bytea.
 */
#ifndef BULKFILL_CONNECTION_H
#define BULKFILL_CONNECTION_H

#include <libpq-fe.h>

#include "base/error.h"
#include "loader/server/login.h"
#include "loader/server/session.h"

typedef struct Connection Connection;

/*
 * A statement's parameter: text, or with len >= 0 binary.  NULL data is NULL.
 */
typedef struct Param
{
	const char *data;
	int len;
} Param;

/* For SQL that no search_path can redirect. */
#define EQ " OPERATOR(pg_catalog.=) "

#define TEXT_PARAM(string) ((Param){(string), -1})
#define BOOL_PARAM(flag) TEXT_PARAM((flag) ? "t" : "f")
#define BINARY_PARAM(bytes, len) ((Param){(const char *) (bytes), (int) (len)})

/*
 * Add an element to the text of an SQL array, which this starts and keeps
 * closed.
 */
extern void param_add_element(Buffer *array, const char *element);

/* Open the first connection.  Main thread only: it may ask for a password. */
extern Connection *connection_open(const ConnectionOptions *options,
								   LoadError *err);

/* Open another connection to the same server as first, from any thread. */
extern Connection *connection_clone(const Connection *first, LoadError *err);

/* Open one to another server, with the options and credentials of first. */
extern Connection *connection_open_elsewhere(const Connection *first,
											 Address address, LoadError *err);

/* Close the connection and free it.  Accepts NULL. */
extern void connection_close(Connection *connection);

/* Run one statement; the caller must PQclear the result.  NULL on failure. */
extern PGresult *connection_query(Connection *connection, const char *sql,
								  int nparams, const Param *params,
								  LoadError *err);

/* The same, with the result's values in binary. */
extern PGresult *connection_query_binary(Connection *connection,
										 const char *sql, int nparams,
										 const Param *params, LoadError *err);

/*
 * Run a query whose answer is one boolean.  It has one parameter, or none for
 * NULL.
 */
extern bool connection_ask(Connection *connection, const char *sql,
						   const char *param, bool *answer, LoadError *err);

/* Run statements that have no parameters, and drop their results. */
extern bool connection_execute(Connection *connection, const char *sql,
							   LoadError *err);

/* The same, for statements that are put together as by printf. */
extern bool connection_executef(Connection *connection, LoadError *err,
								const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/*
 * Send a statement without waiting for it.  Its failure is reported by a later
 * call on this connection; connection_drain waits for all that were sent.
 */
extern bool connection_send(Connection *connection, const char *sql,
							int nparams, const Param *params, LoadError *err);
extern bool connection_drain(Connection *connection, LoadError *err);

/*
 * Prepare one of up to two statements, for the calls that get this very
 * pointer.  Call this before any other thread has the connection, and never
 * behind a pooler.
 */
extern bool connection_prepare(Connection *connection, const char *sql,
							   LoadError *err);

/*
 * Return libpq's connection, for COPY and for libpq's accessors.  The caller
 * keeps other threads off it.
 */
extern PGconn *connection_handle(const Connection *connection);

/* Return its backend's process id, even once it is lost. */
extern int connection_pid(const Connection *connection);

/* Is it to another server than the first connection? */
extern bool connection_is_elsewhere(const Connection *connection);

/* Has a statement shown that it is lost?  For the one thread that uses it. */
extern bool connection_is_lost(const Connection *connection);

/* Fill err from a failed result, which may be NULL.  Returns false. */
extern bool connection_error(const Connection *connection,
							 const PGresult *result, LoadError *err);

/* Give err, which has its SQLSTATE, the server's hint, unless that misleads. */
extern void connection_adopt_hint(const char *hint, LoadError *err);

/*
 * BEGIN, followed by these transaction modes, which may be "".  The load's
 * settings are then in force even behind a pooler.
 */
extern bool connection_begin(Connection *connection, const char *modes,
							 LoadError *err);

/*
 * Roll back its transaction, if it has one.  Errors are ignored, since the
 * connection may already be lost.
 */
extern void connection_roll_back(Connection *connection);

/*
 * Is a pooler in between?  Then only a transaction keeps its backend, and a
 * further connection may have to wait for this one's.
 */
extern bool connection_is_pooled(const Connection *connection);

/* Return what was found when the first connection was opened. */
extern const Session *connection_session(const Connection *connection);

/* Was the order of day and month given, rather than left to the session? */
extern bool connection_has_datestyle(const Connection *connection);

/* Has the server sent a notice on it?  For the one thread that uses it. */
extern bool connection_had_notice(const Connection *connection);

/* Describe the latest statement's failure, for the one thread that uses it. */
extern ErrorOrigin connection_error_origin(const Connection *connection);

/* Return what the extension has said of a row that failed, or NULL. */
extern const char *connection_culprit(const Connection *connection);

/* Return the time that callers have spent in statements so far. */
extern double connection_seconds(Connection *connection);

/*
 * Cancel what one of our backends on the first server is running, or what all
 * are on every server.
 */
#define ALL_CONNECTIONS 0
extern void connection_cancel(int pid);

/*
 * Append an SQL array of our backends' process ids on the first server, and
 * return their count: of all, or of those on which connection_begin has been
 * called.
 */
extern int connection_list_pids(bool begun_only, Buffer *array);

/* Hide a connection from those two functions, so that it can clean up. */
extern void connection_shield(Connection *connection);

#endif
