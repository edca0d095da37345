/*
 * triage.c
 *	  Find the rows that COPY is sure to refuse, so that it need not fail.
 */
#include "loader/copy/triage.h"

#include <stdlib.h>

#include "input/columns/locate.h"

/*
 * A DO block has neither parameters nor results, so a setting carries both.  It
 * gets the values in hexadecimal, and then each fault: its value's place from
 * 1, its SQLSTATE, message, detail and hint.  The variable's type converts as a
 * column does.  Any other kind of error is left for COPY to meet.
 */
/* clang-format off */
#define CARRIER "'pg_bulkfill.triage'"
#define JUDGE_SQL \
	"DO $$DECLARE v %s; hex pg_catalog.text; n pg_catalog.int4 := 0; " \
	"  detail pg_catalog.text; hint pg_catalog.text; faults pg_catalog.text[] := '{}'; " \
	"BEGIN FOREACH hex IN ARRAY pg_catalog.current_setting(" CARRIER ")::pg_catalog.text[] LOOP " \
	"  n := n OPERATOR(pg_catalog.+) 1; " \
	"  BEGIN v := pg_catalog.convert_from(pg_catalog.decode(hex, 'hex'), pg_catalog.getdatabaseencoding()); " \
	"  EXCEPTION WHEN data_exception THEN " \
	"    GET STACKED DIAGNOSTICS detail := PG_EXCEPTION_DETAIL, hint := PG_EXCEPTION_HINT; " \
	"    faults := pg_catalog.array_append(faults, " \
	"      ARRAY[n::pg_catalog.text, SQLSTATE, SQLERRM, detail, hint]::pg_catalog.text); " \
	"  WHEN OTHERS THEN NULL; END; END LOOP; " \
	"PERFORM pg_catalog.set_config(" CARRIER ", faults::pg_catalog.text, true); END$$"

static const char give_sql[] = "SELECT pg_catalog.set_config(" CARRIER ", $1, true) IS NULL";
static const char faults_sql[] =
	"SELECT f[1], f[2], f[3], f[4], f[5] FROM pg_catalog.unnest("
	"pg_catalog.current_setting(" CARRIER ")::pg_catalog.text[]) t, "
	"CAST(t AS pg_catalog.text[]) f";
/* clang-format on */

/* A longer value is left to COPY. */
#define MAX_VALUE_LENGTH 4096

enum
{
	FAULT_PLACE,
	FAULT_SQLSTATE,
	FAULT_MESSAGE,
	FAULT_DETAIL,
	FAULT_HINT
};

void
triage_free(Triage *self)
{
	vector_free(&self->is_bad);
	vector_free(&self->suspects);
	buffer_free(&self->values);
	buffer_free(&self->encoded);
}

/*
 * Return a row's field for a column; a default stands for one that is not to be
 * judged.
 */
static Field
get_field(const Triage *self, const RowBatch *batch, uint32_t row, int column)
{
	int number = batch->source->field_of_column[column];

	return number < 0 || batch->rows[row].fields == ROW_BAD ||
				   self->is_bad.items[row]
			   ? (Field){0, FIELD_DEFAULT}
			   : batch->fields[batch->rows[row].fields + number];
}

/* Reject a row for the fault in *why. */
static void
reject(Triage *self, const TriageBatch *work, uint32_t row, int column,
	   uint32_t *nrows, LoadError *why)
{
	self->is_bad.items[row] = true;
	if (!worker_reject(work->worker, row,
					   batch_locate_error(work->batch, row, column, why), why))
		*nrows = row;
}

/*
 * List the rows whose value in a column the encoder declines, and those values.
 */
static void
list_suspects(Triage *self, const TriageBatch *work, int column, uint32_t nrows)
{
	const Encoder *encoder = work->plan->encoders[column];

	self->suspects.count = 0;
	buffer_recycle(&self->values);
	for (uint32_t row = 0; row < nrows; row++)
	{
		Field field = get_field(self, work->batch, row, column);
		const char *bytes = work->batch->data + field.offset;

		self->encoded.len = 0;
		if (field.len < 0 || field.len > MAX_VALUE_LENGTH ||
			encoder_encode(encoder, bytes, (size_t) field.len, &self->encoded))
			continue;
		buffer_append(&self->values, self->suspects.count == 0 ? "{\"" : ",\"",
					  2);
		buffer_append_hex(&self->values, bytes, (size_t) field.len);
		buffer_append_byte(&self->values, '"');
		vector_push(&self->suspects, row);
	}
	buffer_printf(&self->values, "}");
}

/*
 * Have the server judge the suspects.  Returns their faults, or NULL on
 * failure.
 */
static PGresult *
judge(const Triage *self, const TriageBatch *work, int column, LoadError *err)
{
	bool unused;

	return (!work->needs_turn ||
			worker_await_turn(work->worker, TURN_OUTPUT, err)) &&
				   connection_ask(work->connection, give_sql, self->values.data,
								  &unused, err) &&
				   connection_executef(
					   work->connection, err, JUDGE_SQL,
					   work->plan->form.table->columns[column].type_name)
			   ? connection_query(work->connection, faults_sql, 0, NULL, err)
			   : NULL;
}

/*
 * Reject the rows whose value in one column is bad.  Returns how many, or -1.
 */
static int
reject_values(Triage *self, const TriageBatch *work, int column,
			  uint32_t *nrows, LoadError *err)
{
	PGresult *faults = judge(self, work, column, err);
	int count = faults != NULL ? PQntuples(faults) : -1;

	for (int i = 0; i < count; i++)
	{
		uint32_t row =
			self->suspects
				.items[strtol(PQgetvalue(faults, i, FAULT_PLACE), NULL, 10) -
					   1];

		if (row >= *nrows)
			break;
		error_set(err, "%s", PQgetvalue(faults, i, FAULT_MESSAGE));
		error_detail(err, "%s", PQgetvalue(faults, i, FAULT_DETAIL));
		error_sqlstate(err, PQgetvalue(faults, i, FAULT_SQLSTATE));
		connection_adopt_hint(PQgetvalue(faults, i, FAULT_HINT), err);
		reject(self, work, row, column, nrows, err);
	}
	PQclear(faults);
	return count;
}

/*
 * Reject the rows with a null in a column that forbids it, in the server's
 * words.
 */
static void
reject_nulls(Triage *self, const TriageBatch *work, int column, uint32_t *nrows)
{
	const Table *table = work->plan->form.table;
	LoadError why;

	for (uint32_t row = 0; row < *nrows; row++)
		if (get_field(self, work->batch, row, column).len == FIELD_NULL)
		{
			table_report_null(table, table->relname, column, &why);
			reject(self, work, row, column, nrows, &why);
		}
}

/* COPY reads all of a row's values before it looks for nulls. */
bool
triage_run(Triage *self, const TriageBatch *work, uint32_t *nrows,
		   LoadError *err)
{
	const CopyPlan *plan = work->plan;
	bool judges = plan->judges_values && !self->is_resting &&
				  work->batch->source->format->values == FORM_TEXT;
	size_t nsuspects = 0;
	int nfaults = 0;

	memset(vector_reserve(&self->is_bad, work->batch->nrows), 0,
		   work->batch->nrows * sizeof(bool));
	for (int i = 0; judges && i < plan->form.table->ncolumns; i++)
	{
		int count;

		/* An interval's fields, as in "interval day", change how it is read. */
		if (plan->encoders[i] == NULL ||
			plan->form.table->input_columns[i].type == TYPE_INTERVAL ||
			plan->form.table->input_columns[i].element == TYPE_INTERVAL)
			continue;
		list_suspects(self, work, i, *nrows);
		if ((count = self->suspects.count > 0
						 ? reject_values(self, work, i, nrows, err)
						 : 0) < 0)
			return false;
		nsuspects += self->suspects.count;
		nfaults += count;
	}
	self->is_resting |= nsuspects > 0 && nfaults == 0;
	for (int i = 0;
		 plan->forbids_null != NULL && i < plan->form.table->ncolumns; i++)
		if (plan->forbids_null[i])
			reject_nulls(self, work, i, nrows);
	return true;
}
