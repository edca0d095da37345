/*
 * spared.c
 *	  Keep the keys of rejected lines, whose rows --sync must not delete.
 *
 * The keys wait as COPY's input until the rows are staged, since the leader may
 * be in a COPY meanwhile.  Only the server can say whether they are valid.
 */
#include "loader/reject/spared.h"

#include <inttypes.h>
#include <stdlib.h>

#include "loader/copyin/copystream.h"
#include "loader/target/blame.h"

#define MAX_KEY_BYTES ((size_t) 16 * 1024 * 1024)

/* The keys that have come from input of one ValueForm. */
typedef struct Keys
{
	Buffer statement;
	Buffer data;
} Keys;

struct Spared
{
	CopyForm form;
	bool *in_key;
	int *field_of_column; /* for the row at hand, and only for the key */
	Keys keys[NUM_VALUE_FORMS];
	Buffer doubt; /* empty while all keys are known */
};

Spared *
spared_create(const Table *table, const bool *in_key, const char *target,
			  const Connection *connection)
{
	Spared *spared = memory_alloc(1, sizeof(Spared));

	spared->form = copyrows_form(table, connection);
	spared->form.target = target;
	spared->form.defaults = DEFAULTS_NULL;
	spared->in_key = memcpy(memory_alloc(table->ncolumns, sizeof(bool)), in_key,
							table->ncolumns * sizeof(bool));
	spared->field_of_column = memory_alloc(table->ncolumns, sizeof(int));
	return spared;
}

void
spared_free(Spared *spared)
{
	if (spared == NULL)
		return;
	for (int i = 0; i < NUM_VALUE_FORMS; i++)
	{
		buffer_free(&spared->keys[i].statement);
		buffer_free(&spared->keys[i].data);
	}
	buffer_free(&spared->doubt);
	free(spared->in_key);
	free(spared->field_of_column);
	free(spared);
}

/* Find the fields of a row's key.  Returns false unless each has a value. */
static bool
find_key_fields(Spared *spared, const RowBatch *batch, const Row *row)
{
	if (row->fields == ROW_BAD)
		return false;
	for (int i = 0; i < spared->form.table->ncolumns; i++)
	{
		int field = batch->source->field_of_column[i];

		spared->field_of_column[i] = spared->in_key[i] ? field : -1;
		if (spared->in_key[i] &&
			(field < 0 || batch->fields[row->fields + field].len < 0))
			return false;
	}
	return true;
}

void
spared_add(Spared *spared, const RowBatch *batch, uint32_t row)
{
	Source narrowed = *batch->source;
	RowBatch view = *batch;
	bool binary = narrowed.format->values == FORM_BINARY;
	Keys *keys = &spared->keys[narrowed.format->values];
	LoadError ignored;

	if (spared->doubt.len > 0)
		return;
	narrowed.field_of_column = spared->field_of_column;
	view.source = &narrowed;
	if (keys->data.len > MAX_KEY_BYTES)
		buffer_printf(&spared->doubt, "too many lines were skipped");
	else if (!find_key_fields(spared, batch, &batch->rows[row]) ||
			 !copyrows_statement(&spared->form, &narrowed, NULL, binary,
								 &keys->statement, &ignored) ||
			 !copyrows_write(&spared->form, &view, row, binary, &keys->data))
		buffer_printf(&spared->doubt,
					  "the key of %s %" PRIu64 " of file \"%s\" is not known",
					  narrowed.format->numbers_rows ? "row" : "line",
					  batch->first_line + batch->rows[row].line, narrowed.name);
}

/* Send all the keys. */
static bool
send_keys(const Spared *spared, Connection *connection, LoadError *err)
{
	CopyStream *stream = copystream_create(connection, spared->form.table);
	bool ok = true;

	for (ValueForm form = 0; ok && form < NUM_VALUE_FORMS; form++)
	{
		const Keys *keys = &spared->keys[form];

		ok = keys->data.len == 0 ||
			 (copystream_open(stream, keys->statement.data, form == FORM_BINARY,
							  err) &&
			  copystream_write(stream, keys->data.data, keys->data.len, err) &&
			  copystream_end(stream, err));
	}
	copystream_free(stream);
	return ok;
}

bool
spared_store(Spared *spared, Connection *connection, const char **doubt,
			 LoadError *err)
{
	bool ok = true;

	if (spared->doubt.len == 0 &&
		spared->keys[FORM_TEXT].data.len + spared->keys[FORM_BINARY].data.len >
			0)
	{
		ok = connection_execute(connection, "SAVEPOINT spared", err);
		if (ok && !send_keys(spared, connection, err))
		{
			RowError error = {err->sqlstate, &(Column){0}, false};

			buffer_printf(&spared->doubt,
						  "the key of a skipped line is not valid (%s)",
						  err->message);
			ok = blame_falls_on_row(error) &&
				 connection_execute(connection, "ROLLBACK TO spared", err);
		}
		ok = ok && connection_execute(connection, "RELEASE spared", err);
	}
	for (int i = 0; i < NUM_VALUE_FORMS; i++)
		buffer_free(&spared->keys[i].data);
	*doubt = spared->doubt.len > 0 ? spared->doubt.data : NULL;
	return ok;
}
