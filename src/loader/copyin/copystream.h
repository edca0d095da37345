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
	CULPRIT_NO_ROW, /* which --max-errors could excuse */
	CULPRIT_ROW,
	CULPRIT_ROW_OR_DEFAULT, /* some expression failed */
	CULPRIT_SOME_ROW		/* that one, or one before it */
} Culprit;

typedef struct CopyStream
{
	Connection *connection;
	const Table *table;
	Buffer statement; /* that is open; empty if none is */
	bool binary;
	LineMap lines; /* the caller adds each row before it writes it */
	uint64_t
		nrows; /* as the server counts them, in statements that have ended */
	double seconds;

	/* Of the last error: its row in the statement, or 0. */
	uint64_t failed_row;
	Culprit culprit;
	LoadError failure;
} CopyStream;

extern CopyStream *copystream_create(Connection *connection,
									 const Table *table);

/* No statement may be open.  The connection stays. */
extern void copystream_free(CopyStream *stream);

/* Have this statement open, ending any other. */
extern bool copystream_open(CopyStream *stream, const char *statement,
							bool binary, LoadError *err);

/*
 * Whole rows.  May end the statement, if the server seems to have refused
 * one.
 */
extern bool copystream_write(CopyStream *stream, const char *bytes, size_t len,
							 LoadError *err);

extern bool copystream_end(CopyStream *stream, LoadError *err);

/*
 * Give up the statement.  If the server refused a row of it, failed_row says
 * so.
 */
extern void copystream_abandon(CopyStream *stream);

#endif
