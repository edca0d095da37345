/*
 * copyworker.c
 *	  One thread of the COPY method: from batches of rows to a COPY stream.
 *
 * Without --max-errors, all rows go into one statement as far as their columns
 * allow.  With it, each try is a statement in a savepoint: when the server
 * refuses a row, the rows before it are sent again.
 */
#include "loader/copy/copyworker.h"

#include "loader/target/blame.h"

/* How many rows to try at once after a refusal.  Each success doubles it. */
#define MIN_WINDOW 16

void
copyworker_free(CopyWorker *self)
{
	buffer_free(&self->data);
	vector_free(&self->rows);
	buffer_free(&self->statement);
	triage_free(&self->triage);
}

/*
 * Should this source's rows be sent in binary? They are if the input is binary
 * itself, or if the plan has an encoder for each column that it gives.
 */
static bool
prefers_binary(const CopyWorker *self, const Source *source)
{
	if (source->format->values == FORM_BINARY)
		return true;
	for (int i = 0; self->plan->form.encoders != NULL && i < source->nfields;
		 i++)
		if (source->column_of_field[i] >= 0 &&
			self->plan->form.encoders[source->column_of_field[i]] == NULL)
			return false;
	return self->plan->form.encoders != NULL;
}

bool
copyworker_open(CopyWorker *self, const Source *first, LoadError *err)
{
	bool binary = prefers_binary(self, first);

	return copyrows_statement(&self->plan->form, first, NULL, binary,
							  &self->statement, err) &&
		   copystream_open(self->stream, self->statement.data, binary, err) &&
		   (!self->skips_rows || copystream_end(self->stream, err));
}

/*
 * Write the good rows among the batch's first nrows into self->data, and note
 * in self->rows where each ends.  Returns false if a value cannot be sent in
 * binary; writing text cannot fail.
 */
static bool
write_rows(CopyWorker *self, const RowBatch *batch, uint32_t nrows, bool binary)
{
	self->binary = binary;
	buffer_recycle(&self->data);
	self->rows.count = 0;
	for (uint32_t row = 0; row < nrows; row++)
	{
		if (batch->rows[row].fields == ROW_BAD ||
			(self->skips_rows && self->triage.is_bad.items[row]))
			continue;
		if (!copyrows_write(&self->plan->form, batch, row, binary, &self->data))
			return false;
		vector_push(&self->rows, (CopiedRow){row, self->data.len});
	}
	return true;
}

/* Have the stream's open statement be the one that this row needs. */
static bool
open_for_row(CopyWorker *self, const RowBatch *batch, uint32_t row,
			 LoadError *err)
{
	return copyrows_statement(&self->plan->form, batch->source,
							  batch->fields + batch->rows[row].fields,
							  self->binary, &self->statement, err) &&
		   copystream_open(self->stream, self->statement.data, self->binary,
						   err);
}

/*
 * Send self->rows from "first" to before "end", which must need the same
 * statement.  Their lines are noted first, so that an error can be placed.
 */
static bool
send_rows(CopyWorker *self, const RowBatch *batch, size_t first, size_t end,
		  LoadError *err)
{
	const CopiedRow *rows = self->rows.items;
	size_t start = first > 0 ? rows[first - 1].end : 0;

	if (!open_for_row(self, batch, rows[first].row, err))
		return false;
	for (size_t i = first; i < end; i++)
		linemap_add(&self->stream->lines, batch->source,
					batch->first_line + batch->rows[rows[i].row].line);
	return copystream_write(self->stream, self->data.data + start,
							rows[end - 1].end - start, err);
}

/*
 * Add a hint to a foreign key violation in a table that refers to itself.  Our
 * many statements check keys earlier than a single COPY would, so a row that
 * refers to a later one may fail.  Returns false.
 */
static bool
explain_early_key_check(const CopyWorker *self, LoadError *err)
{
	if (strcmp(err->sqlstate, SQLSTATE_FOREIGN_KEY) == 0 &&
		self->plan->refers_to_itself)
		error_hint(
			err,
			"With --max-errors, the COPY method checks keys after each batch; if this row refers to a later one, make its foreign key DEFERRABLE INITIALLY DEFERRED.");
	return false;
}

/*
 * Send the rows from "first" to before "end" as one statement in a savepoint.
 * If the server takes them, *refused is set to "end".  If it refuses a row, all
 * are rolled back, *refused is set to that row, and err says why.  Returns
 * false only for an error that names no row.
 */
static bool
try_rows(CopyWorker *self, const RowBatch *batch, size_t first, size_t end,
		 size_t *refused, LoadError *err)
{
	CopyStream *stream = self->stream;
	LoadError failure;

	*refused = end;
	if (!connection_execute(stream->connection, "SAVEPOINT batch", err))
		return false;
	if (send_rows(self, batch, first, end, err) && copystream_end(stream, err))
		return connection_execute(stream->connection, "RELEASE batch", err);
	if (stream->failed_row == 0)
		return explain_early_key_check(self, err);

	*refused = first + stream->failed_row - 1;
	stream->failed_row = 0;
	if (connection_execute(stream->connection,
						   "ROLLBACK TO batch; RELEASE batch", &failure))
		return true;
	*err = failure;
	return false;
}

/*
 * Find out whether a default, rather than the row itself, caused a refusal.
 * Each default that the row uses is evaluated alone, in a savepoint, and
 * *excusable is cleared if one fails with the same SQLSTATE as "why".
 */
static bool
blame_defaults(CopyWorker *self, const RowBatch *batch, size_t refused,
			   const LoadError *why, bool *excusable, LoadError *err)
{
	uint32_t row = self->rows.items[refused].row;
	const Field *fields = batch->fields + batch->rows[row].fields;
	const CopyPlan *plan = self->plan;
	Connection *connection = self->stream->connection;

	for (int i = 0;
		 plan->default_trials != NULL && i < plan->form.table->ncolumns; i++)
	{
		int field = batch->source->field_of_column[i];

		if (plan->default_trials[i] != NULL &&
			(field < 0 || fields[field].len == FIELD_DEFAULT) &&
			!blame_try_default(connection, plan->default_trials[i],
							   why->sqlstate, excusable, err))
			return false;
	}
	return true;
}

/*
 * Send the rows from "first" to before "end", skipping those that the server
 * refuses.  Sets *stopped at a bad row that ends the load.
 *
 * A refusal rolls back the good rows before it, which are then sent again.  To
 * bound that waste, rows are tried a window at a time; the window is small
 * after a refusal, and doubles with each success.  If the server cannot tell
 * which row was bad, the window is halved until that row stands alone.
 */
static bool
send_skipping(CopyWorker *self, Worker *worker, const RowBatch *batch,
			  size_t first, size_t end, bool *stopped, LoadError *err)
{
	while (first < end && !*stopped)
	{
		size_t limit = end - first > self->window ? first + self->window : end;
		size_t refused;
		bool excusable;
		LoadError why;

		if (!try_rows(self, batch, first, limit, &refused, err))
			return false;
		if (refused == limit)
		{
			self->window += self->window < UINT32_MAX / 2 ? self->window : 0;
			first = limit;
			continue;
		}
		if (self->stream->culprit == CULPRIT_SOME_ROW && refused > first)
		{
			self->window = (uint32_t) (refused - first + 1) / 2;
			continue;
		}
		why = *err;
		excusable = self->stream->culprit != CULPRIT_NO_ROW;
		if (self->stream->culprit == CULPRIT_ROW_OR_DEFAULT &&
			!blame_defaults(self, batch, refused, &why, &excusable, err))
			return false;
		if (!send_skipping(self, worker, batch, first, refused, stopped, err))
			return false;
		*stopped |= !worker_reject(worker, self->rows.items[refused].row,
								   excusable, &why);
		self->window = MIN_WINDOW;
		self->triage.is_resting &= strncmp(why.sqlstate, "22", 2) != 0;
		first = refused + 1;
	}
	return true;
}

/*
 * Return the end of the run of rows that can share a statement with "first",
 * because they leave the same columns to their defaults.
 */
static size_t
find_run_end(const CopyWorker *self, const RowBatch *batch, size_t first)
{
	const CopiedRow *rows = self->rows.items;
	const Field *model = batch->fields + batch->rows[rows[first].row].fields;
	size_t count = self->rows.count;

	if (!copyrows_statement_varies(&self->plan->form, batch->source))
		return count;
	for (size_t end = first + 1; end < count; end++)
	{
		const Field *fields = batch->fields + batch->rows[rows[end].row].fields;

		for (int i = 0; i < batch->source->nfields; i++)
			if ((fields[i].len == FIELD_DEFAULT) !=
				(model[i].len == FIELD_DEFAULT))
				return end;
	}
	return count;
}

/*
 * Report the rows that the client has already found bad.  Returns how many rows
 * of the batch come before one that ends the load, or all if none does.
 */
static uint32_t
reject_bad_rows(Worker *worker, const RowBatch *batch, LoadError *err)
{
	for (uint32_t row = 0; row < batch->nrows; row++)
		if (batch->rows[row].fields == ROW_BAD &&
			!worker_reject(worker, row, batch_row_error(batch, row, err), err))
			return row;
	return batch->nrows;
}

bool
copyworker_process(void *arg, Worker *worker, const RowBatch *batch,
				   LoadError *err)
{
	CopyWorker *self = arg;
	uint32_t nrows = reject_bad_rows(worker, batch, err);
	bool stopped = false;

	if (self->skips_rows &&
		!triage_run(&self->triage,
					&(TriageBatch){self->plan, worker, batch,
								   self->stream->connection,
								   self->shares_stream},
					&nrows, err))
		return false;

	/* A value that only the server can read makes the whole batch text. */
	if (!prefers_binary(self, batch->source) ||
		!write_rows(self, batch, nrows, true))
		(void) write_rows(self, batch, nrows, false);
	if (self->shares_stream && !worker_await_turn(worker, TURN_OUTPUT, err))
		return false;

	for (size_t first = 0, end; first < self->rows.count && !stopped;
		 first = end)
	{
		end = find_run_end(self, batch, first);
		if (self->skips_rows
				? !send_skipping(self, worker, batch, first, end, &stopped, err)
				: !send_rows(self, batch, first, end, err))
			return false;
	}
	return true;
}
