/*
 * stamps.c
 *	  Add to each scanned row the fields that say where it came from.
 *
 * A stamp's value is written after the chunk's text, in the form that the
 * file's own values have, so that both methods load it as any other field.
 */
#include "input/chunk/stamps.h"

#include <endian.h>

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
	static const char hex[] = "0123456789abcdef";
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
	for (size_t i = 0; i < bytes.len; i++)
	{
		*next++ = hex[(uint8_t) bytes.data[i] >> 4];
		*next++ = hex[bytes.data[i] & 15];
	}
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

void
stamps_add(Chunk *chunk)
{
	size_t nstamps = (size_t) chunk->source->options->stamping.count;
	size_t nfields = (size_t) chunk->public.source->nfields;
	FieldVector *stamped = &chunk->index.fields;
	FieldVector unstamped = *stamped;
	WrittenCursor cursor = {0};
	LoadError err;

	if (nstamps == 0)
		return;
	*stamped = chunk->unstamped;
	chunk->unstamped = unstamped;
	vector_recycle(stamped);
	if (chunk->text.len < chunk->start + chunk->len)
		chunk->text.len = chunk->start + chunk->len;

	for (uint32_t i = 0; i < chunk->rows.count; i++)
	{
		Row *row = &chunk->rows.items[i];
		Field *fields = vector_reserve(stamped, nfields + nstamps);

		if (row->fields == ROW_BAD)
			continue;
		memcpy(fields, unstamped.items + row->fields, nfields * sizeof(Field));
		row->fields = (uint32_t) stamped->count;
		stamped->count += nfields + nstamps;
		if (stamp_row(chunk, i, &cursor, fields + nfields))
			continue;
		error_set(&err, "row is too long to be kept for a reject file");
		error_sqlstate(&err, SQLSTATE_LIMIT_EXCEEDED);
		error_hint(&err, "Leave out --reject-file and --reject-rows.");
		chunk_reject(chunk, row, false, &err);
	}
}
