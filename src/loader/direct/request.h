/*
 * request.h
 *	  Put a list of questions to one of the extension's functions.
 */
#ifndef BULKFILL_LOADER_REQUEST_H
#define BULKFILL_LOADER_REQUEST_H

#include "base/vector.h"
#include "loader/protocol/message.h"
#include "loader/server/connection.h"

/* A zeroed Request is empty.  It may be used again and again. */
typedef struct Request
{
	Buffer questions;
	VECTOR(Value *) places; /* where each question's answer goes */
	PGresult *result;		/* holds the bytes of the answers */
} Request;

/* Forget the questions, and their answers. */
extern void request_clear(Request *request);
extern void request_free(Request *request);

/* Note where to put the answer to the question that was just written. */
static inline void
request_expect(Request *request, Value *place)
{
	vector_push(&request->places, place);
}

/*
 * Ask the questions, if there are any, and put each answer in its place.  The
 * statement's last two parameters are the questions and keep_going, and this
 * fills those in.  Without keep_going the server stops at its first error, and
 * the questions after that one get the same error.
 */
extern bool request_ask(Request *request, Connection *connection,
						const char *sql, Param *params, int nparams,
						bool keep_going, LoadError *err);

#endif
