/*
 * verify.c
 *	  --verify: load the input a second time, with standard COPY, and compare.
 *
 * Where COPY can read the input's dialect, it gets each row's own text, so that
 * the check does not depend on our reading of the fields.
 */
#include "loader/run/verify.h"

#include <stdlib.h>

#include "input/chunk/enumeration.h"
#include "loader/copyin/copyrows.h"
#include "loader/copyin/copystream.h"
#include "loader/copyin/trialtable.h"
#include "loader/display/progress.h"

/* The full id of a row's transaction, if that is no older than this one. */
#define ROW_XID \
	"(pg_catalog.pg_current_xact_id()::pg_catalog.text::pg_catalog.int8 " \
	"OPERATOR(pg_catalog.-) pg_catalog.age(xmin))"

/*
 * TimescaleDB's compressed rows have no xmin, and none of them is new.  The
 * setting that hides them has been renamed.
 */
static const char hide_compressed_sql[] =
	"SELECT pg_catalog.set_config(name, 'off', true) FROM pg_catalog.pg_settings "
	"WHERE name" EQ
	"ANY ('{timescaledb.enable_transparent_decompression,timescaledb.enable_columnarscan}')";

/* These have every server write a value as the same text. */
static const char common_styles_sql[] =
	"SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL TimeZone = UTC; "
	"SET LOCAL bytea_output = hex; SET LOCAL lc_monetary = 'C'";

struct Verifier
{
	const TableLoad *load;
	Connection *connection;
	CopyForm form;
	Buffer name;
	CopyStream *stream;
	bool *compared;		 /* by column: no row has left it to its default */
	bool has_own_fields; /* COPY got some rows as we had read them */
	Buffer statement;
	Buffer data;
};

/*
 * The count of a set of rows and the sum of their hashes, neither of which
 * depends on their order.
 */
typedef struct Digest
{
	uint64_t nrows;
	uint64_t sum;
} Digest;

Verifier *
verifier_create(const TableLoad *load, LoadError *err)
{
	const Table *table = load->target;
	Verifier *verifier;

	if (table->kind != 'r' && table->kind != 'p')
	{
		error_set(err,
				  "cannot verify a load into %s, which stores no rows itself",
				  table->name);
		return NULL;
	}
	verifier = memory_alloc(1, sizeof(Verifier));
	verifier->load = load;
	verifier->compared = memory_alloc(table->ncolumns, sizeof(bool));
	for (int i = 0; i < table->ncolumns; i++)
		verifier->compared[i] = table->input_columns[i].loadable;
	verifier->form = copyrows_form(table, load->run->leader);

	/* A lasting snapshot here would hold up CREATE INDEX CONCURRENTLY. */
	if ((verifier->connection = connection_clone(load->run->leader, err)) ==
			NULL ||
		!connection_begin(verifier->connection,
						  "ISOLATION LEVEL READ COMMITTED", err) ||
		!trialtable_create_bare(table, load->reader, load->run->leader,
								verifier->connection, &verifier->name, err))
	{
		verifier_free(verifier);
		return NULL;
	}
	verifier->form.target = verifier->name.data;
	verifier->form.defaults = DEFAULTS_NULL;
	verifier->stream = copystream_create(verifier->connection, table);
	return verifier;
}

void
verifier_free(Verifier *verifier)
{
	if (verifier == NULL)
		return;
	if (verifier->stream != NULL)
		copystream_abandon(verifier->stream);
	copystream_free(verifier->stream);
	connection_close(verifier->connection);
	buffer_free(&verifier->name);
	buffer_free(&verifier->statement);
	buffer_free(&verifier->data);
	free(verifier->compared);
	free(verifier);
}

/*
 * Write the COPY statement that reads the source's rows as they stand in the
 * file.  Returns false if COPY cannot read them so, as when a field is ignored.
 */
static bool
write_own_statement(Verifier *verifier, const Source *source)
{
	const Table *table = verifier->load->target;
	Buffer *sql = &verifier->statement;

	sql->len = 0;
	buffer_printf(sql, "COPY %s (", verifier->name.data);
	for (int i = 0; i < source->nfields; i++)
	{
		if (source->column_of_field[i] < 0)
			return false;
		buffer_printf(sql, "%s%s", i > 0 ? ", " : "",
					  table->columns[source->column_of_field[i]].quoted_name);
	}
	buffer_printf(sql, ") FROM STDIN (");
	if (source->nfields == 0 || source->format->write_copy_options == NULL ||
		!source->format->write_copy_options(source, sql))
		return false;
	buffer_printf(sql, ")");
	return true;
}

/*
 * Stop comparing the columns that this row leaves to their defaults.  The
 * second load does not compute those, and they need not come out the same
 * twice.
 */
static void
note_defaults(Verifier *verifier, const RowBatch *batch, const Row *row)
{
	for (int i = 0; i < verifier->load->target->ncolumns; i++)
	{
		int field = batch->source->field_of_column[i];

		verifier->compared[i] &=
			field >= 0 &&
			batch->fields[row->fields + field].len != FIELD_DEFAULT;
	}
}

/* Mark an error as the verification's, not the load's.  Returns false. */
static bool
blame_second_load(LoadError *err)
{
	char message[ERROR_TEXT_BYTES];

	memcpy(message, err->message, sizeof(message));
	snprintf(err->message, sizeof(err->message), "verification failed: %.900s",
			 message);
	return false;
}

bool
verifier_add(Verifier *verifier, const RowBatch *batch,
			 const uint32_t *rejected, uint32_t nrejected, LoadError *err)
{
	const CopyForm *format = &verifier->form;
	const uint32_t *rejected_end = rejected + nrejected;
	bool binary = batch->source->format->values == FORM_BINARY;
	bool own_text =
		!batch->respelt && write_own_statement(verifier, batch->source);

	verifier->has_own_fields |= !own_text && batch->nrows > 0;
	if (!own_text && !copyrows_statement(format, batch->source, NULL, binary,
										 &verifier->statement, err))
		return false;
	if (!copystream_open(verifier->stream, verifier->statement.data, binary,
						 err))
		return blame_second_load(err);

	buffer_recycle(&verifier->data);
	for (uint32_t row = 0; row < batch->nrows; row++)
	{
		if (rejected < rejected_end && *rejected == row)
		{
			rejected++;
			continue;
		}
		note_defaults(verifier, batch, &batch->rows[row]);
		if (own_text)
			batch->source->format->write_copy_row(batch, &batch->rows[row],
												  &verifier->data);
		else
			(void) copyrows_write(format, batch, row, binary, &verifier->data);
	}
	return copystream_write(verifier->stream, verifier->data.data,
							verifier->data.len, err) ||
		   blame_second_load(err);
}

/*
 * Add some rows to the digest; "rows" is the SQL that follows FROM.  They are
 * hashed as text, which serves for every type, even one without equality or a
 * hash function.
 */
static bool
add_digest(const Verifier *verifier, Connection *connection, const char *rows,
		   Digest *digest, LoadError *err)
{
	const Table *table = verifier->load->target;
	Buffer sql = {0};
	PGresult *result = NULL;

	buffer_printf(&sql,
				  "SELECT pg_catalog.count(*), pg_catalog.mod(pg_catalog.sum("
				  "pg_catalog.hashtextextended(ROW(0");
	for (int i = 0; i < table->ncolumns; i++)
		if (verifier->compared[i])
			buffer_printf(&sql, ", %s", table->columns[i].quoted_name);
	buffer_printf(&sql,
				  ")::pg_catalog.text COLLATE pg_catalog.\"C\", 0)), "
				  "18446744073709551616) FROM %s",
				  rows);

	if (connection_execute(connection, "SET LOCAL extra_float_digits = 3",
						   err) &&
		(verifier->load->holdings.count == 0 ||
		 connection_execute(connection, common_styles_sql, err)) &&
		(!table->is_hypertable ||
		 connection_execute(connection, hide_compressed_sql, err)))
		result = connection_query(connection, sql.data, 0, NULL, err);
	buffer_free(&sql);
	if (result == NULL)
		return false;
	digest->nrows += strtoull(PQgetvalue(result, 0, 0), NULL, 10);
	digest->sum += strtoull(PQgetvalue(result, 0, 1), NULL, 10);
	PQclear(result);
	return true;
}

/*
 * Append the condition for the rows that a connection's transaction has added.
 *
 * With subtransactions, those are the rows that it can see although their own
 * transaction is in progress.  A frozen row keeps an xmin that may look like
 * any other, even a future one, so only ids are asked about that have been
 * given out since ours.  A new transaction's id marks the end of these.
 */
static bool
select_own_rows(const Verifier *verifier, bool subtransactions, Buffer *sql,
				LoadError *err)
{
	PGresult *next = NULL;

	if (!subtransactions)
	{
		buffer_printf(sql, "pg_catalog.age(xmin)" EQ "0");
		return true;
	}
	if (connection_execute(verifier->connection, "ROLLBACK", err))
		next = connection_query(verifier->connection,
								"SELECT pg_catalog.pg_current_xact_id()", 0,
								NULL, err);
	if (next == NULL)
		return false;
	buffer_printf(
		sql,
		"CASE WHEN pg_catalog.age(xmin) OPERATOR(pg_catalog.<=) 0 AND " ROW_XID
		" OPERATOR(pg_catalog.<) %llu "
		"THEN pg_catalog.pg_xact_status(" ROW_XID
		"::pg_catalog.text::pg_catalog.xid8)" EQ "'in progress' END",
		strtoull(PQgetvalue(next, 0, 0), NULL, 10));
	PQclear(next);
	return true;
}

/* Tell the user what the comparison does not cover, if anything. */
static void
announce_gaps(const Verifier *verifier)
{
	const Table *table = verifier->load->target;
	Buffer text = {0};
	Enumeration converted = {.out = &text,
							 .title = "converted by --as or --set"};
	Enumeration defaults = {.out = &text,
							.title = "not compared, as they took defaults"};

	buffer_printf(&text, "--verify of %s", table->name);
	if (verifier->has_own_fields)
		buffer_printf(
			&text,
			" gave COPY the fields as they were read here, and so did not check that reading");
	for (int i = 0; i < table->ncolumns; i++)
		if (table->input_columns[i].is_set ||
			table->input_columns[i].notation != NOTATION_USUAL)
			enumeration_add(&converted, table->columns[i].name);
	enumeration_end(&converted);
	for (int i = 0; i < table->ncolumns; i++)
		if (table->input_columns[i].loadable && !verifier->compared[i])
			enumeration_add(&defaults, table->columns[i].name);
	if (enumeration_end(&defaults) || verifier->has_own_fields)
		progress_notice(false, text.data);
	buffer_free(&text);
}

/* Fail unless the rows that were found are those that were expected. */
static bool
compare(Digest found, Digest expected, LoadError *err)
{
	if (found.nrows == expected.nrows && found.sum == expected.sum)
		return true;
	error_set(
		err,
		"verification failed: the rows differ from those of standard COPY");
	error_detail(
		err,
		"The load has %llu rows with digest %016llx; COPY has %llu with %016llx.",
		(unsigned long long) found.nrows, (unsigned long long) found.sum,
		(unsigned long long) expected.nrows, (unsigned long long) expected.sum);
	error_hint(
		err,
		"Triggers that change rows, and values such as \"now\", also cause this.");
	return false;
}

/*
 * Compare the rows that the connections' transactions have added to the table.
 */
static bool
compare_table(const Verifier *verifier, Connection *const *connections,
			  int nconnections, Digest expected, LoadError *err)
{
	const TableLoad *load = verifier->load;
	Digest found = {0};
	Buffer rows = {0};
	bool ok;

	buffer_printf(&rows, "%s%s WHERE ", load->table->only, load->table->name);
	ok = select_own_rows(verifier, load->used_savepoints, &rows, err);
	for (int i = 0; ok && i < nconnections; i++)
		ok = add_digest(verifier, connections[i], rows.data, &found, err);
	buffer_free(&rows);
	return ok && compare(found, expected, err);
}

/* Compare the shards' new rows, once for each copy that the shards have. */
static bool
compare_holdings(const Verifier *verifier, Digest expected, LoadError *err)
{
	const TableLoad *load = verifier->load;
	Digest *found = memory_alloc(load->holdings.count, sizeof(Digest));
	Buffer rows = {0};
	int ncopies = 0;
	bool ok = true;

	for (size_t i = 0; ok && i < load->holdings.count; i++)
	{
		const Holding *holding = &load->holdings.items[i];

		ncopies = holding->copy < ncopies ? ncopies : holding->copy + 1;
		rows.len = 0;
		buffer_printf(&rows, "%s WHERE ", holding->from);
		ok = select_own_rows(verifier, false, &rows, err) &&
			 add_digest(verifier, holding->connection, rows.data,
						&found[holding->copy], err);
	}
	for (int i = 0; ok && i < ncopies; i++)
		ok = compare(found[i], expected, err);
	buffer_free(&rows);
	free(found);
	return ok;
}

bool
verifier_compare(Verifier *verifier, Connection *const *connections,
				 int nconnections, LoadError *err)
{
	Digest expected = {0};

	progress_set_phase(PHASE_VERIFY);
	announce_gaps(verifier);
	if (!(copystream_end(verifier->stream, err) || blame_second_load(err)) ||
		!add_digest(verifier, verifier->connection, verifier->name.data,
					&expected, err))
		return false;
	return verifier->load->holdings.count > 0
			   ? compare_holdings(verifier, expected, err)
			   : compare_table(verifier, connections, nconnections, expected,
							   err);
}
