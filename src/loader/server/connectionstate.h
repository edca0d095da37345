/*
 * connectionstate.h
 *	  The inside of a Connection, which only connection.c and queries.c see.
 */
#ifndef BULKFILL_CONNECTIONSTATE_H
#define BULKFILL_CONNECTIONSTATE_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"
#include "loader/server/login.h"
#include "loader/server/session.h"

#define MAX_PREPARED 2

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

	PGcancel *cancel; /* these two are under connection.c's all_lock */
	struct Connection *next;
};

/* Return a field of an error or a notice, or "" if it has no such field. */
static inline const char *
result_field(const PGresult *result, int code)
{
	const char *value = PQresultErrorField(result, code);

	return value != NULL ? value : "";
}

#endif
