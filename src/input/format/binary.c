/*
 * binary.c
 *	  COPY's binary format: its header, its framing and its rows.
 */
#include "input/format/binary.h"

#include "base/ascii.h"
#include "input/format/delimited/scanner.h"

#define HEADER_BYTES (BINARY_SIGNATURE_BYTES + 8)
#define COUNT_BYTES 2
#define LENGTH_BYTES 4

bool
binary_read_header(Stream *stream, LoadError *err)
{
	View view;
	int32_t nskip;

	if (!stream_peek(stream, HEADER_BYTES, &view, err))
		return false;
	if (!view_starts_with(view, BINARY_SIGNATURE, BINARY_SIGNATURE_BYTES))
		return error_set_malformed(err, "COPY file signature not recognized");
	if (view.len < HEADER_BYTES)
		return error_set_malformed(err, "invalid COPY file header (cut off)");
	if (load_be32(view.data + BINARY_SIGNATURE_BYTES) >> 16 != 0)
		return error_set_malformed(
			err, "unrecognized critical flags in COPY file header");

	nskip = (int32_t) load_be32(view.data + BINARY_SIGNATURE_BYTES + 4);
	stream_skip(stream, HEADER_BYTES);
	while (nskip != 0)
	{
		if (!stream_peek(stream, 1, &view, err))
			return false;
		if (nskip < 0 || view.len == 0)
			return error_set_malformed(
				err, "invalid COPY file header (wrong length)");
		if (view.len > (size_t) nskip)
			view.len = (size_t) nskip;
		stream_skip(stream, view.len);
		nskip -= (int32_t) view.len;
	}
	return true;
}

/* Pass the rows that lie wholly in the data, and are in order. */
static void
pass_whole_rows(const char *data, size_t len, size_t *offset, RowEnds *ends)
{
	while (*offset + COUNT_BYTES <= len)
	{
		int nfields = (int16_t) load_be16(data + *offset);
		size_t next = *offset + COUNT_BYTES;

		for (; nfields > 0 && next + LENGTH_BYTES <= len; nfields--)
		{
			int32_t field_len = (int32_t) load_be32(data + next);

			if (field_len < -1)
				return;
			next += LENGTH_BYTES + (size_t) (field_len > 0 ? field_len : 0);
		}
		if (nfields != 0 || next > len)
			return;
		ends->end = *offset = next;
		ends->nlines++;
	}
}

static void
take_word(Framer *framer)
{
	int32_t value = framer->in_row ? (int32_t) load_be32(framer->word)
								   : (int16_t) load_be16(framer->word);

	framer->nword = 0;
	if (value < -1)
		framer->problem =
			framer->in_row ? "invalid field size" : "invalid field count";
	else if (framer->in_row)
	{
		framer->nfields_left--;
		framer->nskip = value > 0 ? (uint32_t) value : 0;
	}
	else
	{
		framer->saw_trailer = value == -1;
		framer->in_row = value >= 0;
		framer->nfields_left = value;
	}
}

RowEnds
binary_find_row_ends(Framer *framer, const char *data, size_t len)
{
	RowEnds ends = {0};
	size_t offset = 0;

	while (framer->problem == NULL)
	{
		size_t step =
			framer->nskip < len - offset ? framer->nskip : len - offset;

		offset += step;
		framer->nskip -= (uint32_t) step;
		if (framer->in_row && framer->nfields_left == 0 && framer->nskip == 0)
		{
			framer->in_row = false;
			ends.end = offset;
			ends.nlines++;
		}
		if (!framer->in_row && framer->nword == 0 && !framer->saw_trailer)
			pass_whole_rows(data, len, &offset, &ends);
		if (offset == len)
			break;

		if (framer->saw_trailer)
			framer->problem = "received copy data after EOF marker";
		else
			framer->word[framer->nword++] = data[offset++];
		if (framer->nword == (framer->in_row ? LENGTH_BYTES : COUNT_BYTES))
			take_word(framer);
	}
	return ends;
}

/* The cutter has checked the framing, but the file may have changed since. */
void
binary_scan(Chunk *chunk)
{
	const char *data = chunk_data(chunk);
	uint32_t expected = (uint32_t) chunk->source->public.nfields;
	size_t len = chunk->len;
	FieldVector *all_fields = &chunk->index.fields;
	uint32_t nfields = 0;
	size_t offset = 0;

	vector_recycle(all_fields);
	for (uint32_t number = 0; offset + COUNT_BYTES <= len; number++)
	{
		uint32_t count = load_be16(data + offset);
		Row *row = vector_reserve(&chunk->rows, 1);
		Field *fields = vector_reserve(all_fields, count);
		size_t next = offset + COUNT_BYTES;
		uint32_t done = 0;

		for (; done < count && next + LENGTH_BYTES <= len; done++)
		{
			int32_t field_len = (int32_t) load_be32(data + next);

			next += LENGTH_BYTES;
			fields[done] = (Field){(uint32_t) next,
								   field_len < 0 ? FIELD_NULL : field_len};
			next += (size_t) (field_len > 0 ? field_len : 0);
		}
		if (done < count || next > len)
			break;

		*row = (Row){nfields, (uint32_t) offset, (uint32_t) (next - offset),
					 number};
		chunk->rows.count++;
		all_fields->count += count;
		nfields += count;
		offset = next;
		if (count != expected)
			scanner_reject_count(chunk, row, count);
	}
}
