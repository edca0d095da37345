/*
 * copystream.c
 *	  COPY FROM STDIN on one connection, with errors placed in the input.
 */
#include "loader/copyin/copystream.h"

#include <poll.h>
#include <stdlib.h>

#include "base/clock.h"
#include "input/columns/locate.h"
#include "loader/copyin/copycontext.h"
#include "loader/target/blame.h"

/*
 * Data is sent in pieces so small that a socket which polls as writable takes
 * one without blocking.
 */
#define PIECE_BYTES ((size_t) 64 * 1024)

/*
 * What a binary COPY starts and ends with.  The header must agree with the
 * server's ReceiveCopyBinaryHeader(); its last eight bytes are zero.
 */
static const char binary_header[19] = "PGCOPY\n\377\r\n";
static const char binary_trailer[2] = {'\377', '\377'};

CopyStream *
copystream_create(Connection *connection, const Table *table)
{
	CopyStream *stream = memory_alloc(1, sizeof(CopyStream));

	stream->connection = connection;
	stream->table = table;
	return stream;
}

void
copystream_free(CopyStream *stream)
{
	if (stream == NULL)
		return;
	linemap_clear(&stream->lines);
	buffer_free(&stream->statement);
	free(stream);
}

/* Return the index of the column with this name, or -1.  name may be NULL. */
static int
find_named_column(const Table *table, const char *name)
{
	for (int i = 0; name != NULL && i < table->ncolumns; i++)
		if (strcmp(table->columns[i].name, name) == 0)
			return i;
	return -1;
}

/*
 * Judge what caused an error that names a row, so that --max-errors skips only
 * rows that are at fault.
 */
static Culprit
find_culprit(const CopyStream *stream, const PGresult *result,
			 const CopyContext *context, const LoadError *err)
{
	const char *function = PQresultErrorField(result, PG_DIAG_SOURCE_FUNCTION);
	bool names_table = PQresultErrorField(result, PG_DIAG_TABLE_NAME) != NULL;
	RowError error = {
		err->sqlstate,
		context->column >= 0 ? &stream->table->columns[context->column] : NULL,
		context->nested};

	/* A row that fits no page shows only when COPY stores those it has kept. */
	if (strcmp(err->sqlstate, SQLSTATE_LIMIT_EXCEEDED) == 0 &&
		!context->nested && function != NULL &&
		strcmp(function, "RelationGetBufferForTuple") == 0)
		return CULPRIT_SOME_ROW;

	/* A function has broken a constraint, in writing some row of its own. */
	if (!blame_falls_on_row(error) || (context->nested && names_table))
		return CULPRIT_NO_ROW;
	return context->column < 0 && !names_table ? CULPRIT_ROW_OR_DEFAULT
											   : CULPRIT_ROW;
}

/*
 * Turn the server's error into *err, placed at its file, line and column in the
 * input.  If it names a row, also set the stream's failed_row, culprit and
 * failure.  Returns false.
 */
static bool
fail(CopyStream *stream, const PGresult *result, LoadError *err)
{
	CopyContext context = copycontext_parse(
		PQresultErrorField(result, PG_DIAG_CONTEXT), stream->table);
	const Source *source;

	connection_error(stream->connection, result, err);
	stream->failed_row = 0;

	/*
	 * COPY counts the end of the input as a line, and stores its last rows
	 * then.  A row that is too big may thus be reported one line past the last.
	 */
	if (context.row == stream->lines.nrows + 1 &&
		strcmp(err->sqlstate, SQLSTATE_LIMIT_EXCEEDED) == 0)
		context.row--;
	if (strcmp(err->sqlstate, SQLSTATE_CANCELED) == 0 ||
		(source = linemap_find(&stream->lines, context.row, &err->line)) ==
			NULL)
		return false;

	stream->failed_row = context.row;
	stream->culprit = find_culprit(stream, result, &context, err);
	if (stream->culprit == CULPRIT_SOME_ROW && context.row > 1)
		error_detail(
			err,
			"COPY stores rows in groups, so the row may be an earlier one.");
	if (context.column < 0 && !context.nested)
		context.column = find_named_column(
			stream->table, PQresultErrorField(result, PG_DIAG_COLUMN_NAME));
	if (!source_locate_error(source, context.column, context.value,
							 context.value_len, err))
		stream->culprit = CULPRIT_NO_ROW;
	stream->failure = *err;
	return false;
}

/*
 * End the open statement, if there is one, wait for its result, and count its
 * rows.  With a complaint, the server is told to fail it whatever its rows.
 */
static bool
end_statement(CopyStream *stream, const char *complaint, LoadError *err)
{
	PGconn *conn = connection_handle(stream->connection);
	double start = clock_now();
	PGresult *result;
	bool ok;

	if (stream->statement.len == 0)
		return true;
	stream->statement.len = 0;

	/* If these fail, the result says why. */
	if (stream->binary && complaint == NULL)
		(void) PQputCopyData(conn, binary_trailer, sizeof(binary_trailer));
	(void) PQputCopyEnd(conn, complaint);

	result = PQgetResult(conn);
	ok =
		PQresultStatus(result) == PGRES_COMMAND_OK || fail(stream, result, err);
	if (ok)
		stream->nrows += strtoull(PQcmdTuples(result), NULL, 10);
	while (result != NULL && PQresultStatus(result) != PGRES_COPY_IN)
	{
		PQclear(result);
		result = PQgetResult(conn);
	}
	PQclear(result);
	stream->seconds += clock_now() - start;
	return ok;
}

bool
copystream_end(CopyStream *stream, LoadError *err)
{
	return end_statement(stream, NULL, err);
}

void
copystream_abandon(CopyStream *stream)
{
	LoadError ignored;

	(void) end_statement(stream, "the load has failed", &ignored);
}

bool
copystream_open(CopyStream *stream, const char *statement, bool binary,
				LoadError *err)
{
	PGconn *conn = connection_handle(stream->connection);
	PGresult *result;
	bool ok;

	if (stream->statement.len > 0 &&
		strcmp(stream->statement.data, statement) == 0)
		return true;
	if (!copystream_end(stream, err))
		return false;

	linemap_clear(&stream->lines);
	result = PQexec(conn, statement);
	ok = PQresultStatus(result) == PGRES_COPY_IN || fail(stream, result, err);
	PQclear(result);
	if (!ok)
		return false;

	buffer_printf(&stream->statement, "%s", statement);
	stream->binary = binary;
	if (binary)
		(void) PQputCopyData(conn, binary_header, sizeof(binary_header));
	return true;
}

/*
 * Wait for room to write.  Returns whether the server has sent something.
 *
 * libpq shows no error before the statement is ended, which might be gigabytes
 * later.  But a server in COPY sends only errors and notices.
 */
static bool
await_server(const CopyStream *stream)
{
	PGconn *conn = connection_handle(stream->connection);
	struct pollfd watched = {.fd = PQsocket(conn), .events = POLLIN | POLLOUT};

	if (watched.fd < 0 || poll(&watched, 1, -1) <= 0 ||
		(watched.revents & POLLIN) == 0)
		return false;
	(void) PQconsumeInput(conn);
	(void) PQisBusy(conn);
	return true;
}

bool
copystream_write(CopyStream *stream, const char *bytes, size_t len,
				 LoadError *err)
{
	PGconn *conn = connection_handle(stream->connection);
	double start = clock_now();
	bool heard = false;
	bool sent = true;

	for (size_t done = 0; sent && done < len; done += PIECE_BYTES)
	{
		heard |= await_server(stream);
		sent =
			PQputCopyData(conn, bytes + done,
						  (int) (len - done < PIECE_BYTES ? len - done
														  : PIECE_BYTES)) == 1;
	}
	stream->seconds += clock_now() - start;

	if (!sent)
		return end_statement(stream, "the connection has failed", err) &&
			   connection_error(stream->connection, NULL, err);
	return !heard || connection_had_notice(stream->connection) ||
		   copystream_end(stream, err);
}
