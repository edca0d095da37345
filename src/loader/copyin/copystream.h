/*
 * copystream.h
 *	  COPY FROM STDIN on one connection, with errors placed in the input.
 *
 * One thread at a time may use a stream.
 */
#ifndef BULKFILL_COPYSTREAM_H
#define BULKFILL_COPYSTREAM_H

#include "loader/copyin/linemap.h"
#include "loader/target/table.h"

/* What an error that names a row tells of its cause. */
typedef enum Culprit
{
	CULPRIT_NO_ROW,			/* no row that --max-errors could skip */
	CULPRIT_ROW,			/* the row that it names */
	CULPRIT_ROW_OR_DEFAULT, /* some expression failed */
	CULPRIT_SOME_ROW		/* that one, or one before it */
} Culprit;

typedef struct CopyStream
{
	Connection *connection;
	const Table *table;
	Buffer statement; /* the open one's text; empty if none is open */
	bool binary;
	LineMap lines;	/* the caller adds each row before it writes it */
	uint64_t nrows; /* the server's count, over ended statements */
	double seconds; /* spent writing and ending statements */

	/* The last error.  failed_row is its row in the statement, from 1, or 0. */
	uint64_t failed_row;
	Culprit culprit;
	LoadError failure;
} CopyStream;

/* Create a stream with no statement open.  It borrows both arguments. */
extern CopyStream *copystream_create(Connection *connection,
									 const Table *table);

/* Free a stream, which must have no statement open.  Its connection stays. */
extern void copystream_free(CopyStream *stream);

/* Make this the open statement, unless it is already, ending any other. */
extern bool copystream_open(CopyStream *stream, const char *statement,
							bool binary, LoadError *err);

/*
 * Send whole rows to the open statement.  If the server seems to have refused a
 * row, this ends the statement to learn why, so call copystream_open before
 * each write.
 */
extern bool copystream_write(CopyStream *stream, const char *bytes, size_t len,
							 LoadError *err);

/* End the open statement, if any, and fail if the server has refused it. */
extern bool copystream_end(CopyStream *stream, LoadError *err);

/*
 * Give up the open statement, if any.  If the server had refused a row of it,
 * failed_row and failure say so.
 */
extern void copystream_abandon(CopyStream *stream);

#endif
