/*
 * defaults.c
 *	  Draw the defaults that differ from row to row, a batch at a time.
 *
 * Each column's are drawn by the Drawer that the extension has chosen for it.
 */
#include "loader/direct/defaults.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>

#include "loader/direct/request.h"

#define UUID_BYTES 16

struct Defaults
{
	const Plan *plan;
	Servers servers;
	VECTOR(Value) * values;				 /* by column, and then by row */
	Request requests[DRAWER_CLIENT + 1]; /* by Drawer */
	Buffer uuids;
};

Defaults *
defaults_create(const Plan *plan, Servers servers)
{
	Defaults *defaults = memory_alloc(1, sizeof(Defaults));

	defaults->plan = plan;
	defaults->servers = servers;
	defaults->values =
		memory_alloc(plan->layout.natts, sizeof(*defaults->values));
	return defaults;
}

void
defaults_free(Defaults *defaults)
{
	for (int i = 0; i < defaults->plan->layout.natts; i++)
		vector_free(&defaults->values[i]);
	for (size_t i = 0; i < lengthof_array(defaults->requests); i++)
		request_free(&defaults->requests[i]);
	buffer_free(&defaults->uuids);
	free(defaults->values);
	free(defaults);
}

/*
 * List the columns that may need a default for each row, and return their
 * count.  They are in the order in which COPY's NextCopyFrom() evaluates them:
 * first the fields that may hold the default marker, then the columns that the
 * input leaves out.  The order shows when columns share a sequence.
 */
static int
list_drawn_columns(const Plan *plan, const Source *source, int *columns)
{
	int count = 0;

	for (int i = 0; source->asks_defaults && i < source->nfields; i++)
	{
		int column = source->column_of_field[i];

		if (column >= 0 &&
			plan->columns[column].default_kind == DEFAULT_EACH_ROW)
			columns[count++] = column;
	}
	for (int i = 0; i < plan->layout.natts; i++)
		if (source->field_of_column[i] < 0 &&
			plan->columns[i].default_kind == DEFAULT_EACH_ROW)
			columns[count++] = i;
	return count;
}

/*
 * Write each Drawer's request: row by row, the attnum of each of its columns
 * that needs a default.  Rows known to be bad draw nothing.
 */
static void
write_requests(Defaults *defaults, const RowBatch *batch, Supply *supplies)
{
	const Plan *plan = defaults->plan;
	int columns[TUPLE_MAX_ATTS];
	int ncolumns = list_drawn_columns(plan, batch->source, columns);

	for (size_t i = 0; i < lengthof_array(defaults->requests); i++)
		request_clear(&defaults->requests[i]);
	for (int i = 0; i < ncolumns; i++)
		supplies[columns[i]].row_defaults =
			vector_reserve(&defaults->values[columns[i]], batch->nrows);

	for (uint32_t row = 0; ncolumns > 0 && row < batch->nrows; row++)
		for (int i = 0; i < ncolumns && batch->rows[row].fields != ROW_BAD; i++)
		{
			int field = batch->source->field_of_column[columns[i]];
			Request *request =
				&defaults->requests[plan->columns[columns[i]].drawer];

			if (field >= 0 &&
				batch->fields[batch->rows[row].fields + field].len !=
					FIELD_DEFAULT)
				continue;
			message_put_word(&request->questions, columns[i] + 1);
			request_expect(request, defaults->values[columns[i]].items + row);
		}
}

/* Have the leader or the worker's writer answer one Drawer's request. */
static bool
ask(Defaults *defaults, Drawer drawer, LoadError *err)
{
	const Servers *servers = &defaults->servers;
	Request *request = &defaults->requests[drawer];
	Param params[3] = {BINARY_PARAM(servers->token.data, servers->token.len)};

	if (drawer == DRAWER_LEADER)
		return request_ask(request, servers->leader,
						   "SELECT bulkfill.defaults($1, $2)", params, 2,
						   servers->keep_going, err);
	return request_ask(request, servers->own,
					   "SELECT bulkfill.draw_defaults($1, $2, $3)", params, 3,
					   servers->keep_going, err);
}

/* Answer the client's own request, as the server's gen_random_uuid() would. */
static bool
make_uuids(Defaults *defaults, LoadError *err)
{
	const Request *request = &defaults->requests[DRAWER_CLIENT];
	size_t len = request->places.count * UUID_BYTES;
	char *uuid = buffer_reserve(&defaults->uuids, len);

	for (size_t done = 0; done < len;)
	{
		ssize_t count = getrandom(uuid + done, len - done, 0);

		if (count < 0 && errno != EINTR)
			return error_set_errno(err, "could not generate random values");
		done += count > 0 ? (size_t) count : 0;
	}
	for (size_t i = 0; i < request->places.count; i++, uuid += UUID_BYTES)
	{
		/* These bits give the version and the variant. */
		uuid[6] = (char) ((uuid[6] & 0x0F) | 0x40);
		uuid[8] = (char) ((uuid[8] & 0x3F) | 0x80);
		*request->places.items[i] = (Value){uuid, UUID_BYTES};
	}
	return true;
}

/*
 * Batches take turns, so that sequences and clocks number the rows in input
 * order.  One that needs no such default still takes its turn.
 */
bool
defaults_draw(Defaults *defaults, Worker *worker, const RowBatch *batch,
			  Supply *supplies, LoadError *err)
{
	write_requests(defaults, batch, supplies);
	if (defaults->plan->ordered_defaults)
	{
		if (!worker_await_turn(worker, TURN_DEFAULTS, err) ||
			!ask(defaults, DRAWER_LEADER, err) ||
			!ask(defaults, DRAWER_WRITER_IN_TURN, err))
			return false;
		worker_end_turn(worker, TURN_DEFAULTS);
	}
	return ask(defaults, DRAWER_WRITER, err) && make_uuids(defaults, err);
}
