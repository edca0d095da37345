/*
 * login.h
 *	  Reach the server as psql does, and then the very same server again.
 */
#ifndef BULKFILL_LOGIN_H
#define BULKFILL_LOGIN_H

#include <libpq-fe.h>

#include "base/choice.h"
#include "base/error.h"

/* The application_name of a session for which the user has chosen none. */
#define APPLICATION_NAME "pg_bulkfill"

/* Strings are as the user typed them, and NULL if not given. */
typedef struct ConnectionOptions
{
	const char *dbname;
	const char *host;
	const char *port;
	const char *username;
	Choice password_prompt;

	/* Settings for each session. */
	const char *datestyle; /* DMY, MDY or YMD */
	const char *timezone;
} ConnectionOptions;

/* The parameters with which a connection succeeded, its password included. */
typedef struct Login Login;

/*
 * Connect as the options say, asking for a password once at most.  Main thread
 * only.
 */
extern PGconn *login_connect(const ConnectionOptions *options, LoadError *err);

/* Record the parameters of an open connection, for login_reconnect. */
extern Login *login_create(PGconn *conn);
extern void login_free(Login *login);

/* Connect to the same server again, from any thread and without a prompt. */
extern PGconn *login_reconnect(const Login *login, LoadError *err);

/*
 * Where another server is.  Without a dbname, it is that of the first server.
 */
typedef struct Address
{
	const char *host;
	const char *hostaddr;
	const char *port;
	const char *dbname;
} Address;

/*
 * Connect to another server as the same user, without a prompt.  A password
 * that was given goes along; otherwise libpq looks for that server's in its
 * file.
 */
extern PGconn *login_connect_elsewhere(PGconn *first, Address address,
									   LoadError *err);

/* Write a connection string for the same server and role, without secrets. */
extern void login_describe(PGconn *conn, Buffer *conninfo);

/* Is the server reached without leaving this machine? */
extern bool login_is_local(PGconn *conn);

/* Start an error from one of libpq's own messages.  Returns false. */
extern bool login_libpq_error(const char *text, LoadError *err);

#endif
