/*
 * copyworker.c
 *	  One thread of the COPY method: from batches of rows to a COPY stream.
 *
 * Without --max-errors, all rows go into one statement as far as their columns
 * allow.  With it, each try is a statement in a savepoint: when the server
 * refuses a row, the rows before it are sent again.
 */
#include "loader/copy/copyworker.h"

typedef struct CopiedRow
{
	uint32_t row; /* in the batch */
	size_t end;	  /* in the copier's data */
} CopiedRow;

#define MIN_WINDOW 16

#define FOREIGN_KEY_VIOLATION "23503"

void
copier_free(Copier *copier)
{
	buffer_free(&copier->data);
	buffer_free(&copier->rows);
	buffer_free(&copier->statement);
}

static bool
prefers_binary(const Copier *copier, const Source *source)
{
	if (source->dialect.format == FORMAT_BINARY)
		return true;
	for (int i = 0;
		 copier->plan->format.encoders != NULL && i < source->nfields; i++)
		if (source->column_of_field[i] >= 0 &&
			copier->plan->format.encoders[source->column_of_field[i]] == NULL)
			return false;
	return copier->plan->format.encoders != NULL;
}

bool
copier_open(Copier *copier, const Source *first, LoadError *err)
{
	bool binary = prefers_binary(copier, first);

	return copyrows_statement(&copier->plan->format, first, NULL, binary,
							  &copier->statement, err) &&
		   copystream_open(copier->stream, copier->statement.data, binary,
						   err) &&
		   (!copier->skips_rows || copystream_end(copier->stream, err));
}

static bool
write_rows(Copier *copier, const RowBatch *batch, uint32_t nrows, bool binary)
{
	copier->binary = binary;
	buffer_recycle(&copier->data);
	copier->rows.len = 0;
	for (uint32_t row = 0; row < nrows; row++)
	{
		if (batch->rows[row].fields == ROW_BAD)
			continue;
		if (!copyrows_write(&copier->plan->format, batch, row, binary,
							&copier->data))
			return false;
		buffer_append(&copier->rows, &(CopiedRow){row, copier->data.len},
					  sizeof(CopiedRow));
	}
	return true;
}

static bool
open_for_row(Copier *copier, const RowBatch *batch, uint32_t row,
			 LoadError *err)
{
	return copyrows_statement(&copier->plan->format, batch->source,
							  batch->fields + batch->rows[row].fields,
							  copier->binary, &copier->statement, err) &&
		   copystream_open(copier->stream, copier->statement.data,
						   copier->binary, err);
}

/* Send the good rows from "first" to before "end", which share a statement. */
static bool
send_rows(Copier *copier, const RowBatch *batch, size_t first, size_t end,
		  LoadError *err)
{
	const CopiedRow *rows = (const CopiedRow *) copier->rows.data;
	size_t start = first > 0 ? rows[first - 1].end : 0;

	if (!open_for_row(copier, batch, rows[first].row, err))
		return false;
	for (size_t i = first; i < end; i++)
		linemap_add(&copier->stream->lines, batch->source,
					batch->first_line + batch->rows[rows[i].row].line);
	return copystream_write(copier->stream, copier->data.data + start,
							rows[end - 1].end - start, err);
}

/* Returns false. */
static bool
explain_early_key_check(const Copier *copier, LoadError *err)
{
	if (strcmp(err->sqlstate, FOREIGN_KEY_VIOLATION) == 0 &&
		copier->plan->refers_to_itself)
		error_hint(
			err,
			"With --max-errors, the COPY method checks keys after each batch; if this row refers to a later one, make its foreign key DEFERRABLE INITIALLY DEFERRED.");
	return false;
}

/* Sets *refused to the row that the server would not have, or to "end". */
static bool
try_rows(Copier *copier, const RowBatch *batch, size_t first, size_t end,
		 size_t *refused, LoadError *err)
{
	CopyStream *stream = copier->stream;
	LoadError failure;

	*refused = end;
	if (!connection_execute(stream->connection, "SAVEPOINT batch", err))
		return false;
	if (send_rows(copier, batch, first, end, err) &&
		copystream_end(stream, err))
		return connection_execute(stream->connection, "RELEASE batch", err);
	if (stream->failed_row == 0)
		return explain_early_key_check(copier, err);

	*refused = first + stream->failed_row - 1;
	stream->failed_row = 0;
	if (connection_execute(stream->connection,
						   "ROLLBACK TO batch; RELEASE batch", &failure))
		return true;
	*err = failure;
	return false;
}

/* Clear *excusable if the refused row's defaults fail as the row did. */
static bool
acquit_defaults(Copier *copier, const RowBatch *batch, size_t refused,
				const LoadError *why, bool *excusable, LoadError *err)
{
	uint32_t row = ((const CopiedRow *) copier->rows.data)[refused].row;
	const Field *fields = batch->fields + batch->rows[row].fields;
	const CopyPlan *plan = copier->plan;
	Connection *connection = copier->stream->connection;

	for (int i = 0;
		 plan->default_trials != NULL && i < plan->format.table->ncolumns; i++)
	{
		int field = batch->source->field_of_column[i];
		LoadError failure;

		if (plan->default_trials[i] == NULL ||
			(field >= 0 && fields[field].len != FIELD_DEFAULT))
			continue;
		if (!connection_execute(connection, "SAVEPOINT trial", err))
			return false;
		if (!connection_execute(connection, plan->default_trials[i], &failure))
			*excusable &= strcmp(failure.sqlstate, why->sqlstate) != 0;
		if (!connection_execute(connection, "ROLLBACK TO trial; RELEASE trial",
								err))
			return false;
	}
	return true;
}

/* Sets *stopped at a bad row that ends the load. */
static bool
send_skipping(Copier *copier, Job *job, const RowBatch *batch, size_t first,
			  size_t end, bool *stopped, LoadError *err)
{
	while (first < end && !*stopped)
	{
		size_t limit =
			end - first > copier->window ? first + copier->window : end;
		size_t refused;
		bool excusable;
		LoadError why;

		if (!try_rows(copier, batch, first, limit, &refused, err))
			return false;
		if (refused == limit)
		{
			copier->window +=
				copier->window < UINT32_MAX / 2 ? copier->window : 0;
			first = limit;
			continue;
		}
		if (copier->stream->fault == FAULT_OF_SOME_ROW && refused > first)
		{
			copier->window = (uint32_t) (refused - first + 1) / 2;
			continue;
		}
		why = *err;
		excusable = copier->stream->fault != FAULT_OF_NO_ROW;
		if (copier->stream->fault == FAULT_OF_ROW_OR_DEFAULT &&
			!acquit_defaults(copier, batch, refused, &why, &excusable, err))
			return false;
		if (!send_skipping(copier, job, batch, first, refused, stopped, err))
			return false;
		*stopped |= !job_reject(
			job, ((const CopiedRow *) copier->rows.data)[refused].row,
			excusable, &why);
		copier->window = MIN_WINDOW;
		first = refused + 1;
	}
	return true;
}

/* The end of the run of rows that leave out the same columns as "first". */
static size_t
find_run_end(const Copier *copier, const RowBatch *batch, size_t first)
{
	const CopiedRow *rows = (const CopiedRow *) copier->rows.data;
	const Field *model = batch->fields + batch->rows[rows[first].row].fields;
	size_t count = copier->rows.len / sizeof(CopiedRow);

	if (!copyrows_statement_varies(&copier->plan->format, batch->source))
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

/* Returns how many rows come before one that ends the load. */
static uint32_t
reject_bad_rows(Job *job, const RowBatch *batch, LoadError *err)
{
	for (uint32_t row = 0; row < batch->nrows; row++)
		if (batch->rows[row].fields == ROW_BAD &&
			!job_reject(job, row, batch_row_error(batch, row, err), err))
			return row;
	return batch->nrows;
}

bool
copier_process(void *arg, Job *job, const RowBatch *batch, LoadError *err)
{
	Copier *copier = arg;
	uint32_t nrows = reject_bad_rows(job, batch, err);
	bool stopped = false;

	/* A value that only the server can read makes the whole batch text. */
	if (!prefers_binary(copier, batch->source) ||
		!write_rows(copier, batch, nrows, true))
		(void) write_rows(copier, batch, nrows, false);
	if (copier->shares_stream && !job_await_turn(job, TURN_OUTPUT, err))
		return false;

	for (size_t first = 0, end;
		 first < copier->rows.len / sizeof(CopiedRow) && !stopped; first = end)
	{
		end = find_run_end(copier, batch, first);
		if (copier->skips_rows
				? !send_skipping(copier, job, batch, first, end, &stopped, err)
				: !send_rows(copier, batch, first, end, err))
			return false;
	}
	return true;
}
