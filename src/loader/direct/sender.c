/*
 * sender.c
 *	  Send one worker's pages to its writer, and its rows to the leader.
 */
#include "loader/direct/sender.h"

#include <stdio.h>

#include "base/protocol.h"

#define ZSTD_LEVEL 1
/* After a message that does not shrink, so many are sent without trying. */
#define MESSAGES_TO_SKIP 16

static const char write_sql[] = "SELECT bulkfill.write_range($1, $2, $3, $4)";

Sender
sender_make(Outlet *outlet)
{
	Sender sender = {.outlet = outlet, .connection = outlet->leader};

	if (outlet->compress && (sender.zstd = ZSTD_createCCtx()) == NULL)
		memory_exhausted();
	return sender;
}

void
sender_free(Sender *sender)
{
	ZSTD_freeCCtx(sender->zstd);
	buffer_free(&sender->frame);
}

/*
 * The plan is kept generic because a custom plan would copy the pages into
 * itself.
 */
bool
sender_prepare(Sender *sender, LoadError *err)
{
	return connection_execute(sender->connection,
							  "SET plan_cache_mode = force_generic_plan",
							  err) &&
		   connection_prepare(sender->connection, write_sql, err);
}

/*
 * Compress a message into sender->frame, and return the frame's length. Returns
 * 0 if it is to be sent as it is: compression is off, or would not save a
 * tenth, or did not for a recent message; or the server would not unpack so
 * much.
 */
static size_t
compress_message(Sender *sender, const char *bytes, size_t len)
{
	size_t limit = len - len / 10;
	size_t result;

	if (sender->zstd == NULL || len > (size_t) RANGE_MAX_PAGES * PAGE_BYTES ||
		(sender->nto_skip > 0 && sender->nto_skip-- > 0))
		return 0;
	result =
		ZSTD_compressCCtx(sender->zstd, buffer_reserve(&sender->frame, limit),
						  limit, bytes, len, ZSTD_LEVEL);
	if (!ZSTD_isError(result))
		return result;
	sender->nto_skip = MESSAGES_TO_SKIP;
	return 0;
}

/*
 * See that the leader has locked a target; "number" is that as text.  Two
 * workers may both ask, which does no harm.
 */
static bool
claim(Outlet *outlet, int target, const char *number, LoadError *err)
{
	PGresult *result;

	if (outlet->claimed == NULL || outlet->claimed[target])
		return true;
	result = connection_query(outlet->leader, "SELECT bulkfill.claim($1)", 1,
							  &TEXT_PARAM(number), err);
	if (result == NULL)
		return false;
	PQclear(result);
	outlet->claimed[target] = true;
	return true;
}

/*
 * Send a range to bulkfill.write_range, compressed if that pays.  This does not
 * wait for the writer, so a later call on the connection reports a failure.
 */
static bool
write_to_server(Sender *sender, int target, const char *pages, int npages,
				LoadError *err)
{
	size_t len = (size_t) npages * PAGE_BYTES;
	Value token = sender->outlet->token;
	size_t frame_len;
	char number[12];
	Param params[4] = {BINARY_PARAM(token.data, token.len), TEXT_PARAM(number)};

	snprintf(number, sizeof(number), "%d", target);
	if (!claim(sender->outlet, target, number, err))
		return false;
	frame_len = compress_message(sender, pages, len);
	params[2] = frame_len > 0 ? BINARY_PARAM(sender->frame.data, frame_len)
							  : BINARY_PARAM(pages - RANGE_PAD_BYTES,
											 RANGE_PAD_BYTES + len);
	params[3] = BOOL_PARAM(frame_len > 0);
	return connection_send(sender->connection, write_sql, 4, params, err);
}

/*
 * Send rows to bulkfill.insert_rows.  As with a range, a later call reports a
 * failure.
 */
static bool
insert_on_leader(Sender *sender, const Buffer *rows, LoadError *err)
{
	size_t frame_len = compress_message(sender, rows->data, rows->len);
	Param params[] = {frame_len > 0
						  ? BINARY_PARAM(sender->frame.data, frame_len)
						  : BINARY_PARAM(rows->data, rows->len),
					  BOOL_PARAM(frame_len > 0)};

	return connection_send(sender->outlet->leader,
						   "SELECT bulkfill.insert_rows($1, $2)", 2, params,
						   err);
}

/*
 * Ask the leader for "count" value ids for a TOAST table, and append those that
 * it gives to *ids.
 */
static bool
draw_from_server(Connection *leader, int target, int count, ToastIds *ids,
				 LoadError *err)
{
	char texts[2][12];
	Param params[] = {TEXT_PARAM(texts[0]), TEXT_PARAM(texts[1])};
	PGresult *result;
	size_t ndrawn;

	snprintf(texts[0], sizeof(texts[0]), "%d", target);
	snprintf(texts[1], sizeof(texts[1]), "%d", count);
	result = connection_query_binary(
		leader, "SELECT bulkfill.toast_ids($1, $2)", 2, params, err);
	if (result == NULL)
		return false;
	ndrawn = (size_t) PQgetlength(result, 0, 0) / sizeof(uint32_t);
	memcpy(vector_reserve(ids, ndrawn), PQgetvalue(result, 0, 0),
		   ndrawn * sizeof(uint32_t));
	ids->count += ndrawn;
	PQclear(result);
	return true;
}

/* Drop a range of pages, for a dry run. */
static bool
discard_pages(Sender *sender, int target, const char *pages, int npages,
			  LoadError *err)
{
	(void) sender, (void) target, (void) pages, (void) npages, (void) err;
	return true;
}

/* Drop rows that would be inserted, for a dry run. */
static bool
discard_rows(Sender *sender, const Buffer *rows, LoadError *err)
{
	(void) sender, (void) rows, (void) err;
	return true;
}

/*
 * Supply TOAST value ids for a dry run, without asking the server.  Nobody will
 * read the pages, so all values can have the same id.
 */
static bool
make_up_ids(Connection *leader, int target, int count, ToastIds *ids,
			LoadError *err)
{
	(void) leader, (void) target, (void) err;
	for (int i = 0; i < count; i++)
		vector_push(ids, 1);
	return true;
}

const PageSink server_pages = {true, write_to_server, insert_on_leader,
							   draw_from_server};
const PageSink discarded_pages = {false, discard_pages, discard_rows,
								  make_up_ids};

bool
sender_send(void *sender, int target, const char *pages, int npages,
			LoadError *err)
{
	Sender *self = sender;

	self->npages += (uint64_t) npages;
	return self->outlet->sink->write(self, target, pages, npages, err);
}

bool
sender_insert(Sender *sender, const Buffer *rows, LoadError *err)
{
	sender->outlet->insert_bytes -= (int64_t) rows->len;
	return sender->outlet->sink->insert(sender, rows, err);
}
