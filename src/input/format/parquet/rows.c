/*
 * rows.c
 *	  Turn the vectors of a chunk of Parquet into rows of fields.
 *
 * The values are written a column at a time, after the chunk's empty text.  A
 * row has no text of its own; where one is needed, it is a line of JSON.
 */
#include "input/format/parquet/rows.h"

#include "input/chunk/hints.h"
#include "input/columns/values.h"
#include "input/format/parquet/typed.h"
#include "input/values/jsonvalue.h"
#include "input/values/notations.h"

/* One field of a chunk's rows, which is being written. */
typedef struct Writer
{
	Chunk *chunk;
	int number;
	const InputColumn *column;
	Values values;
	Purpose purpose;
	Buffer spelt;
} Writer;

bool
rows_can_be_typed(const SourceInfo *source)
{
	const ReaderOptions *options = source->options;
	const Schema *schema = source->details;

	/* The server takes binary text to be in the client's encoding. */
	if (strcmp(options->database_encoding, "UTF8") != 0 ||
		options->client_encoding_differs)
		return false;
	for (int i = 0; i < options->ncolumns; i++)
	{
		const InputColumn *column = &options->columns[i];
		int field = source->public.field_of_column[i];

		if (column->is_set && column->type == TYPE_OTHER)
			return false;
		if (!column->is_set && field >= 0 &&
			(notation_rewrites(column->notation) ||
			 typed_find_writer(&schema->columns[field], column->type) == NULL))
			return false;
	}
	return true;
}

/* Say what would be lost of a value. */
static void
report_loss(Writer *self, uint32_t row, Loss loss, LoadError *err)
{
	if (loss == LOSS_RANGE)
		error_set(err, "value is out of range for type %s",
				  typing_name(self->purpose.type));
	else if (loss == LOSS_TIME)
		error_set(err, "a date cannot keep the value's time of day");
	else
	{
		error_set(err, "value has digits below a microsecond");
		error_hint(err, "To drop those, give %s.",
				   hint_notation(self->column, "microseconds").text);
	}
	error_sqlstate(err, SQLSTATE_OUT_OF_RANGE);
	self->spelt.len = 0;
	(void) spell_text(&self->values, row, self->purpose, &self->spelt);
	error_value(err, self->spelt.data, self->spelt.len);
}

/* Append a value as text in the database's encoding. */
static ConvertResult
write_text(Writer *self, uint32_t row, LoadError *err)
{
	const SourceInfo *source = self->chunk->source;
	bool is_array = self->column->type == TYPE_ARRAY &&
					self->values.shape->type == DUCK_LIST;
	Buffer *spelt = &self->spelt;
	Buffer json = {0};
	ConvertResult result;
	Loss loss;

	spelt->len = 0;
	buffer_reserve(spelt, 0);
	loss = (type_is_json(self->column->type) ? spell_for_json : spell_text)(
		&self->values, row, self->purpose, spelt);
	if (loss != LOSS_NONE)
	{
		report_loss(self, row, loss, err);
		return CONVERT_INVALID;
	}
	result = recoder_run(source->from_utf8, spelt->data, spelt->len,
						 is_array ? &json : &self->chunk->text, err);
	if (is_array && result == CONVERT_OK)
		result = jsonvalue_write_array(
			source, (JsonValue){{json.data, json.len}, false},
			self->column->element, &self->chunk->text, err);
	buffer_free(&json);
	return result;
}

/*
 * Write one field of all the rows.  Fails only if the server cannot be asked.
 */
static bool
write_field(Writer *self, LoadError *err)
{
	Chunk *chunk = self->chunk;
	Buffer *text = &chunk->text;
	size_t nfields = (size_t) chunk->source->public.nfields;
	Field *field = chunk->index.fields.items + self->number;
	TypedWriter write_typed =
		chunk->source->public.format->values == FORM_BINARY
			? typed_find_writer(self->values.shape, self->column->type)
			: NULL;

	for (uint32_t row = 0; row < chunk->rows.count; row++, field += nfields)
	{
		size_t start = text->len;
		ConvertResult result = CONVERT_OK;
		Loss loss;

		if (values_is_null(&self->values, row) || start > CHUNK_MAX_BYTES)
		{
			*field = (Field){0, FIELD_NULL};
			continue;
		}
		if (write_typed == NULL)
			result = write_text(self, row, err);
		else if ((loss = write_typed(&self->values, row, self->purpose,
									 text)) != LOSS_NONE)
		{
			report_loss(self, row, loss, err);
			result = CONVERT_INVALID;
		}
		*field = (Field){(uint32_t) (start - chunk->start),
						 (int32_t) (text->len - start)};
		if (result == CONVERT_FAILED)
			return false;
		if (result == CONVERT_INVALID &&
			chunk->rows.items[row].fields != ROW_BAD)
		{
			error_column(err, self->column->name);
			chunk_reject(chunk, &chunk->rows.items[row], true, err);
		}
	}
	return true;
}

/* Give each row its text: an object with the columns' names for keys. */
static void
write_row_texts(Chunk *chunk, const Writer *writers, int count)
{
	Buffer *text = &chunk->text;

	for (uint32_t row = 0; row < chunk->rows.count; row++)
	{
		size_t start = text->len;

		for (int i = 0; i < count; i++)
		{
			const char *name = chunk->source->options->listed != NULL
								   ? writers[i].column->name
								   : writers[i].values.shape->name;

			buffer_append_byte(text, i == 0 ? '{' : ',');
			spell_json_string((View){name, strlen(name)}, text);
			buffer_append_byte(text, ':');
			if (!type_is_json(writers[i].column->type) ||
				!spell_embedded(&writers[i].values, row, text))
				(void) spell_json(&writers[i].values, row, writers[i].purpose,
								  text);
		}
		buffer_append_byte(text, '}');
		chunk->rows.items[row].offset = (uint32_t) (start - chunk->start);
		chunk->rows.items[row].len = (uint32_t) (text->len - start);
	}
}

/* Give the chunk so many rows, in which the ignored fields are null. */
static void
start_rows(Chunk *chunk, size_t nrows)
{
	size_t nfields = (size_t) chunk->source->public.nfields;
	Row *rows = vector_reserve(&chunk->rows, nrows);
	Field *fields;

	vector_recycle(&chunk->index.fields);
	fields = vector_reserve(&chunk->index.fields, nrows * nfields);
	for (size_t i = 0; i < nfields; i++)
		for (size_t n = 0;
			 source_field_column(chunk->source, (int) i) == NULL && n < nrows;
			 n++)
			fields[n * nfields + i] = (Field){0, FIELD_NULL};
	for (size_t i = 0; i < nrows; i++)
		rows[i] =
			(Row){.fields = (uint32_t) (i * nfields), .line = (uint32_t) i};
	chunk->index.fields.count = nrows * nfields;
	chunk->rows.count = nrows;
	chunk->text.len = chunk->start;
}

/* Make the writer for a field that is not ignored. */
static Writer
make_writer(Chunk *chunk, int number, DuckVector *vector)
{
	const Schema *schema = chunk->source->details;
	const InputColumn *column = source_field_column(chunk->source, number);

	return (Writer){
		.chunk = chunk,
		.number = number,
		.column = column,
		.values = values_make(&schema->columns[number], vector),
		.purpose = {column->type == TYPE_ARRAY ? column->element : column->type,
					column->notation == NOTATION_MICROSECONDS}};
}

bool
rows_scan(Chunk *chunk, LoadError *err)
{
	const SourceInfo *source = chunk->source;
	DuckChunk *fetched = chunk->fetched;
	Writer *writers = memory_alloc(source->public.nfields, sizeof(Writer));
	int count = 0;
	bool ok = true;

	start_rows(chunk, fetched != NULL ? duck.data_chunk_get_size(fetched) : 0);
	for (int i = 0; ok && fetched != NULL && i < source->public.nfields; i++)
		if (source_field_column(source, i) != NULL)
		{
			writers[count] = make_writer(
				chunk, i, duck.data_chunk_get_vector(fetched, count));
			ok = write_field(&writers[count++], err);
		}
	if (ok && source->options->keeps_rows)
		write_row_texts(chunk, writers, count);
	for (int i = 0; i < count; i++)
	{
		values_free(&writers[i].values);
		buffer_free(&writers[i].spelt);
	}
	free(writers);

	if (ok && chunk->text.len > CHUNK_MAX_BYTES)
	{
		error_set(err, "%zu rows from here on take more than 2GB",
				  chunk->rows.count);
		error_sqlstate(err, SQLSTATE_LIMIT_EXCEEDED);
		return source_place_error(source, chunk->public.first_line, err);
	}
	return ok && (source->public.format->values != FORM_TEXT ||
				  values_examine(chunk, err));
}
