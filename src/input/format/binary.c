/*
 * binary.c
 *	  COPY's binary format: its header, its framing and its rows.
 *
 * After the header, each row is a 16-bit count of fields, and for each field a
 * 32-bit length (-1 for a null) and that many bytes.  A count of -1 is the
 * trailer, which ends the data.  All numbers are big-endian.  Rows must be
 * read as the server's CopyFromBinaryOneRow() and CopyReadBinaryAttribute()
 * do.
 */
#include "input/format/binary.h"

#include "base/ascii.h"
#include "input/chunk/chunk.h"

#define HEADER_BYTES (BINARY_SIGNATURE_BYTES + 8)
#define COUNT_BYTES 2
#define LENGTH_BYTES 4

/*
 * Where in a row the last slice ended, so that the next can go on from there.
 * All zeroes stands for the start of a row.
 */
typedef struct Framer
{
	int32_t nfields_left;
	uint32_t nskip; /* bytes of a field */
	char word[4];	/* a count or a length, of which nword bytes have come */
	uint32_t nword;
	bool in_row;
	bool saw_trailer;
	const char *problem; /* past which there is no framing */
} Framer;

/* Refuse the options that binary input has no use for. */
static bool
settle(Dialect *dialect, LoadError *err)
{
	const char *option = dialect->skip_lines > 0
							 ? "--skip"
							 : dialect_find_delimited_option(dialect);

	if (dialect->quote != '\0' || dialect->escape != '\0')
		return error_set_usage(err, "--quote and --escape are for CSV only");
	if (dialect->header == HEADER_DETECT)
		dialect->header = HEADER_NONE;
	return option == NULL ||
		   error_set_usage(err, "cannot use %s with binary input", option);
}

/*
 * Check the file's header and skip it, as ReceiveCopyBinaryHeader() does.  It
 * holds the signature, 32 bits of flags, of which the upper 16 must be zero,
 * and the length of an extension, whose contents are ignored.
 */
static bool
read_header(SourceInfo *source, OpenFile *open, LoadError *err)
{
	Stream *stream = open->stream;
	View view;
	int32_t nskip;

	/* A header without flags or an extension serves for any rows. */
	buffer_append(&source->public.frame.head,
				  (char[HEADER_BYTES]){BINARY_SIGNATURE}, HEADER_BYTES);
	source->public.frame.tail = (View){"\377\377", COUNT_BYTES};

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
	if (!stream_peek(stream, COUNT_BYTES, &view, err))
		return false;
	open->has_rows =
		view.len > 0 && !view_starts_with(view, "\377\377", COUNT_BYTES);
	return true;
}

/*
 * Advance *offset past the well-formed rows that lie wholly in the data, and
 * count them in *ends.  This is the fast path of find_row_ends, to which it
 * leaves the trailer and any row that is cut off or malformed.
 */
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

/*
 * Act on the word that the framer has collected: a field's length within a
 * row, and otherwise the next row's count of fields, or the trailer.
 */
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

/*
 * Find the end of the slice's last whole row.  A slice may end anywhere, even
 * within a count or a length, so those are collected byte by byte where
 * pass_whole_rows cannot go.  Bad framing is left in the framer for
 * check_remainder to report.  Here the "lines" of a RowEnds are rows.
 */
static SliceEnds
find_row_ends(const SourceInfo *source, void *framing, const Slice *slice)
{
	Framer *framer = framing;
	const char *data = slice->data;
	size_t len = slice->len;
	RowEnds ends = {0};
	size_t offset = 0;

	(void) source;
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
	return (SliceEnds){.rows = ends};
}

/*
 * Fail if the bytes after the last whole row cannot become a row: the framing
 * is broken, the row would be too long, or the input has ended within it.  A
 * missing trailer only gets a warning, since COPY accepts that.
 */
static bool
check_remainder(const SourceInfo *source, const void *framing,
				Remainder remainder, LoadError *err)
{
	const Framer *framer = framing;
	const char *problem = framer->problem;

	if (problem == NULL &&
		remainder.nbytes + framer->nskip > source->max_row_bytes)
		return chunk_report_long_row(source, remainder.first_line, false, err);
	if (problem == NULL && remainder.input_ended && framer->in_row)
		problem = "unexpected EOF in COPY data";
	if (problem != NULL)
	{
		error_set_malformed(err, "%s", problem);
		return source_place_error(source, remainder.first_line, err);
	}
	if (remainder.input_ended && !framer->saw_trailer)
		source_warn(
			source,
			"the binary input has no trailer, so it may have been cut short");
	return true;
}

/*
 * Find a chunk's rows and fields, and reject rows with the wrong number of
 * fields.  The cutter has checked the framing, but the file may have changed
 * since, so each length is checked against the chunk's end again.
 */
static bool
scan(Chunk *chunk, LoadError *err)
{
	const char *data = chunk_data(chunk);
	uint32_t expected = (uint32_t) chunk->source->public.nfields;
	size_t len = chunk->len;
	FieldVector *all_fields = &chunk->index.fields;
	uint32_t nfields = 0;
	size_t offset = 0;

	(void) err;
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
			chunk_reject_count(chunk, row, count);
	}
	return true;
}

/* Append the option that has COPY read binary rows, for --verify. */
static bool
write_copy_options(const Source *source, Buffer *sql)
{
	(void) source;
	buffer_printf(sql, "FORMAT binary");
	return true;
}

/* Append a row for --verify.  As written, it is already what COPY expects. */
static void
write_copy_row(const RowBatch *batch, const Row *row, Buffer *out)
{
	buffer_append(out, batch->data + row->offset, row->len);
}

const Format binary_format = {
	.name = "binary",
	.title = "binary COPY",
	.suffix = "bin",
	.signature = {BINARY_SIGNATURE, BINARY_SIGNATURE_BYTES},
	.numbers_rows = true,
	.has_binary_rows = true,
	.values = FORM_BINARY,
	.settle = settle,
	.read_preamble = read_header,
	.framing_bytes = sizeof(Framer),
	.find_row_ends = find_row_ends,
	.check_remainder = check_remainder,
	.scan = scan,
	.write_copy_options = write_copy_options,
	.write_copy_row = write_copy_row,
};
