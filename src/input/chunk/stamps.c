/*
 * stamps.c
 *	  Add to each scanned row the fields that its file does not have.
 *
 * Those are the values of --set, and the stamps that say where a row came from.
 * Each is written after the chunk's text, in the form that the file's own
 * values have, so that both methods load it as any other field.
 */
#include "input/chunk/stamps.h"

#include <endian.h>

#include "base/ascii.h"

/* The digits of the largest bigint. */
#define PLACE_DIGITS 19

/* Start a field at the end of the chunk's text, and return room for it. */
static char *
add_field(Chunk *chunk, size_t len, Field *field)
{
	char *room = buffer_reserve(&chunk->text, len);

	*field =
		(Field){(uint32_t) (chunk->text.len - chunk->start), (int32_t) len};
	chunk->text.len += len;
	return room;
}

/* Make the field for a place. */
static Field
write_place(Chunk *chunk, uint64_t place)
{
	char digits[PLACE_DIGITS];
	char *first = digits + PLACE_DIGITS;
	size_t len;
	Field field;

	if (chunk->public.source->format->values == FORM_BINARY)
	{
		place = htobe64(place);
		memcpy(add_field(chunk, sizeof(place), &field), &place, sizeof(place));
		return field;
	}
	for (; place > 0; place /= 10)
		*--first = (char) ('0' + place % 10);
	len = (size_t) (digits + PLACE_DIGITS - first);
	memcpy(add_field(chunk, len, &field), first, len);
	return field;
}

/* Make the field for a bytea.  There must be room, so that no bytes move. */
static Field
write_bytes(Chunk *chunk, View bytes)
{
	Field field;
	char *next;

	if (chunk->public.source->format->values == FORM_BINARY)
	{
		memcpy(add_field(chunk, bytes.len, &field), bytes.data, bytes.len);
		return field;
	}
	next = add_field(chunk, 2 + 2 * bytes.len, &field);
	*next++ = '\\';
	*next++ = 'x';
	write_hex(next, bytes.data, bytes.len);
	return field;
}

/* Write one row's stamps into "fields".  Returns false if they cannot fit. */
static bool
stamp_row(Chunk *chunk, uint32_t number, WrittenCursor *cursor, Field *fields)
{
	const Stamping *stamping = &chunk->source->options->stamping;
	const Row *row = &chunk->rows.items[number];
	uint64_t file = (uint64_t) stamping->first_file +
					(uint64_t) chunk->public.source->index;

	for (int i = 0; i < stamping->count; i++)
	{
		WrittenCursor ahead = *cursor;
		size_t room;

		if (stamping->stamps[i] == STAMP_PLACE)
		{
			fields[i] =
				write_place(chunk, file << PLACE_LINE_BITS |
									   (chunk->public.first_line + row->line));
			continue;
		}
		room =
			2 +
			2 * (stamping->stamps[i] == STAMP_TEXT
					 ? row->len
					 : batch_written_row(&chunk->public, number, &ahead).len);
		if (room > ROW_MAX_BYTES || chunk->text.len + room > CHUNK_MAX_BYTES)
			return false;
		buffer_reserve(&chunk->text, room);
		fields[i] = write_bytes(
			chunk, stamping->stamps[i] == STAMP_TEXT
					   ? (View){chunk_data(chunk) + row->offset, row->len}
					   : batch_written_row(&chunk->public, number, cursor));
	}
	return true;
}

bool
stamps_evaluate(SourceInfo *source, LoadError *err)
{
	const ReaderOptions *options = source->options;
	Buffer *bytes = &source->constant_bytes;

	for (int i = 0; i < options->ncolumns; i++)
	{
		size_t start = bytes->len;
		bool is_null = false;

		if (!options->columns[i].is_set)
			continue;
		if (!options->evaluate(options->server, i, source->public.name,
							   source->public.format->values, bytes, &is_null,
							   err))
			return false;
		vector_push(
			&source->constants,
			(Field){(uint32_t) start,
					is_null ? FIELD_NULL : (int32_t) (bytes->len - start)});
	}
	return true;
}

/* Copy the values of --set into the chunk, and return their offset. */
static uint32_t
add_constants(Chunk *chunk)
{
	const Buffer *bytes = &chunk->source->constant_bytes;

	chunk->public.respelt |= chunk->source->constants.count > 0;
	if (bytes->len > 0)
		chunk->public.ascii &= kernel_get()->is_ascii(bytes->data, bytes->len);
	return chunk_add_field(chunk, bytes->data, bytes->len).offset;
}

void
stamps_add(Chunk *chunk)
{
	const FieldVector *constants = &chunk->source->constants;
	size_t nfields = (size_t) chunk->public.source->nfields;
	size_t total = nfields + constants->count +
				   (size_t) chunk->source->options->stamping.count;
	FieldVector *stamped = &chunk->index.fields;
	FieldVector unstamped = *stamped;
	WrittenCursor cursor = {0};
	uint32_t base;
	LoadError err;

	if (total == nfields)
		return;
	*stamped = chunk->unstamped;
	chunk->unstamped = unstamped;
	vector_recycle(stamped);
	base = add_constants(chunk);

	for (uint32_t i = 0; i < chunk->rows.count; i++)
	{
		Row *row = &chunk->rows.items[i];
		Field *fields = vector_reserve(stamped, total);

		if (row->fields == ROW_BAD)
			continue;
		memcpy(fields, unstamped.items + row->fields, nfields * sizeof(Field));
		row->fields = (uint32_t) stamped->count;
		stamped->count += total;
		for (size_t n = 0; n < constants->count; n++)
			fields[nfields + n] = (Field){base + constants->items[n].offset,
										  constants->items[n].len};
		if (stamp_row(chunk, i, &cursor, fields + nfields + constants->count))
			continue;
		error_set(&err, "row is too long to be kept for a reject file");
		error_sqlstate(&err, SQLSTATE_LIMIT_EXCEEDED);
		error_hint(&err, "Leave out --reject-file and --reject-rows.");
		chunk_reject(chunk, row, false, &err);
	}
}
