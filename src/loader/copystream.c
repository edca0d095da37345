/*
 * copystream.c
 *	  COPY FROM STDIN on one connection, with errors placed in the input.
 */
#include "loader/copystream.h"

#include <poll.h>
#include <stdlib.h>

#include "loader/progress.h"

/* So little that a socket which polls as writable takes it without blocking. */
#define PIECE_BYTES ((size_t) 64 * 1024)

#define QUERY_CANCELED "57014"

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

/*
 * What follows the table's name in the context's "COPY t, line 3, ...", or
 * NULL.
 */
static const char *
find_copy_context(const CopyStream *stream, const PGresult *result)
{
	const char *context = PQresultErrorField(result, PG_DIAG_CONTEXT);
	size_t len = strlen(stream->table->relname);

	for (const char *at = context;
		 at != NULL && (at = strstr(at, "COPY ")) != NULL; at++)
		if ((at == context || at[-1] == '\n') &&
			strncmp(at + 5, stream->table->relname, len) == 0)
			return at + 5 + len;
	return NULL;
}

/*
 * The rest is ", column NAME: "VALUE"" in the server's language, if the error
 * concerns a column.  Returns that column, or -1.
 */
static int
find_column(const Table *table, const char *rest, const char **value)
{
	const char *word = rest[0] == ',' ? strchr(rest + 2, ' ') : NULL;
	int found = -1;

	for (int i = 0; word != NULL && i < table->ncolumns; i++)
	{
		const char *name = table->columns[i].name;
		const char *after = word + 1 + strnlen(word + 1, strlen(name));

		if (strncmp(word + 1, name, strlen(name)) != 0 ||
			(*after != ':' && *after != '\0'))
			continue;
		found = i;
		*value = strncmp(after, ": \"", 3) == 0 ? after + 3 : NULL;
	}
	return found;
}

static int
find_named_column(const Table *table, const char *name)
{
	for (int i = 0; name != NULL && i < table->ncolumns; i++)
		if (strcmp(table->columns[i].name, name) == 0)
			return i;
	return -1;
}

/* A bad value, NOT NULL, CHECK or no partition; not a key that clashes. */
static bool
blames_row(const char *sqlstate, bool has_column)
{
	if (strncmp(sqlstate, "23", 2) == 0)
		return strcmp(sqlstate, "23502") == 0 || strcmp(sqlstate, "23514") == 0;
	return strncmp(sqlstate, "22", 2) == 0 || strcmp(sqlstate, "54000") == 0 ||
		   (has_column && (strncmp(sqlstate, "42", 2) == 0 ||
						   strcmp(sqlstate, "08P01") == 0));
}

static bool
fail(CopyStream *stream, const PGresult *result, LoadError *err)
{
	const char *place = find_copy_context(stream, result);
	const char *value = NULL;
	char *rest;
	int column;

	connection_error(stream->connection, result, err);
	stream->failed_row = 0;
	if (place == NULL || strcmp(err->sqlstate, QUERY_CANCELED) == 0)
		return false;

	stream->failed_row =
		strtoull(place + strcspn(place, "0123456789"), &rest, 10);
	stream->failed_source =
		linemap_find(&stream->lines, stream->failed_row, &err->line);
	if (stream->failed_source == NULL)
	{
		stream->failed_row = 0;
		return false;
	}
	column = find_column(stream->table, rest, &value);
	stream->excusable =
		blames_row(err->sqlstate, column >= 0) &&
		strcmp(err->sqlstate, "2200H") != 0; /* a sequence's limit */
	if (column < 0)
		column = find_named_column(
			stream->table, PQresultErrorField(result, PG_DIAG_COLUMN_NAME));
	stream->excusable &=
		source_locate_error(stream->failed_source, column, value,
							value && *value ? strlen(value) - 1 : 0, err);
	stream->failure = *err;
	return false;
}

/* With a complaint, the statement fails whatever its rows. */
static bool
end_statement(CopyStream *stream, const char *complaint, LoadError *err)
{
	PGconn *conn = connection_handle(stream->connection);
	double start = progress_now();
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
	stream->seconds += progress_now() - start;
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
	struct pollfd wish = {.fd = PQsocket(conn), .events = POLLIN | POLLOUT};

	if (wish.fd < 0 || poll(&wish, 1, -1) <= 0 || (wish.revents & POLLIN) == 0)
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
	double start = progress_now();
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
	stream->seconds += progress_now() - start;

	if (!sent)
		return end_statement(stream, "the connection has failed", err) &&
			   connection_error(stream->connection, NULL, err);
	return !heard || connection_had_notice(stream->connection) ||
		   copystream_end(stream, err);
}
