/*
 * chunk.c
 *	  A batch as the input modules see it: whole rows on their way to fields.
 */
#include "input/chunk/chunk.h"

#include <stdlib.h>

#include "base/ascii.h"
#include "input/chunk/hints.h"

RowBatch *
batch_create(void)
{
	Chunk *chunk = memory_alloc(1, sizeof(Chunk));

	return &chunk->public;
}

static void
drop_fetched(Chunk *chunk)
{
	if (chunk->fetched != NULL)
		chunk->free_fetched(chunk->fetched);
	chunk->fetched = NULL;
}

void
batch_free(RowBatch *batch)
{
	Chunk *chunk = (Chunk *) batch;

	drop_fetched(chunk);
	buffer_free(&chunk->text);
	buffer_free(&chunk->raw);
	vector_free(&chunk->invalid_spans);
	vector_free(&chunk->rows);
	vector_free(&chunk->index.fields);
	vector_free(&chunk->unstamped);
	vector_free(&chunk->index.tallies);
	vector_free(&chunk->index.marks);
	badrows_free(&chunk->invalid);
	badrows_free(&chunk->bad);
	free(chunk);
}

char *
chunk_reset(Chunk *chunk, SourceInfo *source, size_t headroom, size_t len)
{
	drop_fetched(chunk);
	chunk->source = source;
	chunk->public.source = &source->public;
	chunk->public.nrows = 0;
	chunk->public.file_bytes = 0;
	chunk->public.ascii = false;
	chunk->public.respelt = false;
	chunk->start = FIELD_SLACK + headroom;
	chunk->len = len;
	chunk->written = (View){NULL, 0};

	buffer_recycle(&chunk->text);
	buffer_recycle(&chunk->raw);
	vector_recycle(&chunk->rows);
	(void) vector_reserve(&chunk->rows, 1); /* so that items is never NULL */
	chunk->invalid_spans.count = 0;
	badrows_clear(&chunk->invalid);
	badrows_clear(&chunk->bad);
	return buffer_reserve(&chunk->text, chunk->start + len) + chunk->start;
}

char *
chunk_prepend(Chunk *chunk, size_t len)
{
	size_t start = FIELD_SLACK + len;

	if (start > chunk->start)
	{
		buffer_reserve(&chunk->text, start + chunk->len);
		memmove(chunk->text.data + start, chunk_data(chunk), chunk->len);
		chunk->start = start;
	}
	chunk->start -= len;
	chunk->len += len;
	return chunk_data(chunk);
}

/*
 * Record that a row is invalid for the reason in err, and append a blanked-out
 * copy of it to the converted text.  "all" is the chunk's unconverted text, in
 * which the hint looks for signs of the right encoding.
 */
static void
note_invalid(Chunk *chunk, View all, const char *row, size_t len,
			 LoadError *err)
{
	InvalidSpan span = {(uint32_t) (chunk->text.len - FIELD_SLACK),
						(uint32_t) len, (uint32_t) (row - chunk->raw.data)};

	hint_on_encoding(chunk->source, all, chunk->public.first_line,
					 (View){row, len}, err);
	badrows_add(&chunk->invalid, badrows_count(&chunk->invalid), true, err);
	vector_push(&chunk->invalid_spans, span);
	recoder_blank_out(chunk->source->recoder, row, len, &chunk->text);
}

/*
 * Convert the text row by row, to find out which rows are invalid, once it has
 * failed as a whole.  Invalid rows keep their quotes and line ends, so that
 * the rest scan right.
 */
static bool
recode_each_row(Chunk *chunk, const char *bytes, size_t len, LoadError *err)
{
	const SourceInfo *source = chunk->source;
	View all = {bytes, len};

	while (len > 0)
	{
		Lexer lexer = {0};
		size_t end =
			kernel_get()
				->find_row_ends(&source->row_syntax, &lexer, bytes, len, true)
				.end;
		size_t row_len = end > 0 ? end : len;
		ConvertResult result =
			recoder_run(source->recoder, bytes, row_len, &chunk->text, err);

		if (result == CONVERT_FAILED)
			return false;
		if (result == CONVERT_INVALID)
			note_invalid(chunk, all, bytes, row_len, err);
		bytes += row_len;
		len -= row_len;
	}
	return true;
}

bool
chunk_recode(Chunk *chunk, LoadError *err)
{
	Recoder *recoder = chunk->source->recoder;
	const char *bytes = chunk_data(chunk);
	ConvertResult result = CONVERT_INVALID;
	Buffer spare = chunk->raw;

	chunk->public.ascii = kernel_get()->is_ascii(bytes, chunk->len);
	if (chunk->public.ascii)
		return true;
	if (!recoder_converts(recoder) &&
		(result = recoder_run(recoder, bytes, chunk->len, NULL, err)) !=
			CONVERT_INVALID)
		return result == CONVERT_OK;

	/* Swap the buffers: the input stays in raw, and text takes the result. */
	chunk->raw = chunk->text;
	chunk->written = (View){bytes, chunk->len};
	chunk->text = spare;
	buffer_reserve(&chunk->text, FIELD_SLACK + chunk->len);
	chunk->start = chunk->text.len = FIELD_SLACK;

	if (recoder_converts(recoder))
		result = recoder_run(recoder, bytes, chunk->len, &chunk->text, err);
	if (result == CONVERT_FAILED ||
		(result == CONVERT_INVALID &&
		 !recode_each_row(chunk, bytes, chunk->len, err)))
		return false;

	chunk->len = chunk->text.len - FIELD_SLACK;
	if (chunk->len <= CHUNK_MAX_BYTES)
		return true;
	error_set(err, "row is too long in the database's encoding");
	error_sqlstate(err, SQLSTATE_LIMIT_EXCEEDED);
	return source_place_error(chunk->source, chunk->public.first_line, err);
}

bool
chunk_is_invalid(const Chunk *chunk, const Row *row, uint32_t *cursor,
				 LoadError *err)
{
	const InvalidSpan *spans = chunk->invalid_spans.items;

	for (; *cursor < badrows_count(&chunk->invalid); (*cursor)++)
	{
		const InvalidSpan *span = &spans[*cursor];

		if (row->offset < span->offset)
			return false;
		if (row->offset < span->offset + span->len)
		{
			badrows_get(&chunk->invalid, *cursor, err);
			return true;
		}
	}
	return false;
}

void
chunk_restore_invalid(Chunk *chunk)
{
	const InvalidSpan *spans = chunk->invalid_spans.items;

	for (uint32_t i = 0; i < badrows_count(&chunk->invalid); i++)
		memcpy(chunk_data(chunk) + spans[i].offset,
			   chunk->raw.data + spans[i].raw_offset, spans[i].len);
}

Field
chunk_add_field(Chunk *chunk, const char *bytes, size_t len)
{
	if (chunk->text.len < chunk->start + chunk->len)
		chunk->text.len = chunk->start + chunk->len;
	buffer_append(&chunk->text, bytes, len);
	return (Field){(uint32_t) (chunk->text.len - len - chunk->start),
				   (int32_t) len};
}

void
chunk_reject(Chunk *chunk, Row *row, bool excusable, LoadError *err)
{
	row->fields = ROW_BAD;
	source_place_error(chunk->source, chunk->public.first_line + row->line,
					   err);
	badrows_add(&chunk->bad, (uint32_t) (row - chunk->rows.items), excusable,
				err);
}

void
chunk_reject_field(Chunk *chunk, Row *row, int number, View value,
				   bool excusable, LoadError *err)
{
	error_column(err, source_field_column(chunk->source, number)->name);
	if (value.data != NULL)
		error_value(err, value.data, value.len);
	chunk_reject(chunk, row, excusable, err);
}

void
chunk_reject_count(Chunk *chunk, Row *row, uint32_t nfields)
{
	const SourceInfo *source = chunk->source;
	int expected = source->public.nfields;
	const InputColumn *missing =
		(int) nfields < expected ? source_field_column(source, (int) nfields)
								 : NULL;
	LoadError err;

	/* Where COPY has a message, it is that of CopyFromTextLikeOneRow(). */
	if (missing != NULL)
	{
		error_set_malformed(&err, "missing data for column \"%s\"",
							missing->name);
		error_column(&err, missing->name);
	}
	else if ((int) nfields < expected)
		error_set_malformed(
			&err, "missing data for %s",
			source->options->finds_columns ? "a column" : "an ignored field");
	else if ((int) nfields == expected)
		error_set_malformed(&err, "missing delimiter at the end of the row");
	else
		error_set_malformed(&err, "extra data after last expected column");
	error_detail(&err, "The row has %u field%s, where %d %s expected.", nfields,
				 nfields == 1 ? "" : "s", expected,
				 expected == 1 ? "was" : "were");

	hint_on_count(source, chunk->public.first_line + row->line,
				  (int) nfields < expected, &err);
	chunk_reject(chunk, row, true, &err);
}

bool
chunk_report_long_row(const SourceInfo *source, uint64_t line, bool in_quotes,
					  LoadError *err)
{
	error_set(err, "row is longer than the limit of %zu bytes",
			  source->max_row_bytes);
	error_sqlstate(err, SQLSTATE_LIMIT_EXCEEDED);
	if (in_quotes)
		hint_on_quotes(source, NULL, 0, err);
	else if (source->max_row_bytes < ROW_MAX_BYTES)
		error_hint(err,
				   "Give --max-row-size=1GB, which is the server's limit.");
	if (in_quotes)
		error_detail(
			err,
			"A quote in this row has not been closed within the length that --max-row-size allows.");
	return source_place_error(source, line, err);
}

void
chunk_publish(Chunk *chunk)
{
	chunk->public.data = chunk_data(chunk);
	chunk->public.fields = chunk->index.fields.items;
	chunk->public.rows = chunk->rows.items;
	chunk->public.nrows = (uint32_t) chunk->rows.count;
	badrows_sort(&chunk->bad);
}

bool
batch_row_error(const RowBatch *batch, uint32_t row, LoadError *err)
{
	const BadRows *bad = &((const Chunk *) batch)->bad;

	return badrows_get(bad, badrows_find(bad, row), err);
}

/*
 * Move the cursor on to an offset in the converted text, where a row starts or
 * ends.  Conversion keeps every CR and LF, so counting those finds the place.
 */
static void
pass_line_ends(const Chunk *chunk, size_t offset, WrittenCursor *cursor)
{
	const char *converted = chunk_data(chunk);
	View written = chunk->written;

	for (; cursor->converted < offset; cursor->converted++)
		if (is_line_end(converted[cursor->converted]))
			while (cursor->written < written.len &&
				   !is_line_end(written.data[cursor->written++]))
				continue;
}

View
batch_written_row(const RowBatch *batch, uint32_t row, WrittenCursor *cursor)
{
	const Chunk *chunk = (const Chunk *) batch;
	const Row *found = &chunk->rows.items[row];
	View written = chunk->written;
	size_t start;
	size_t end;

	if (written.data == NULL)
		return (View){chunk_data(chunk) + found->offset, found->len};
	pass_line_ends(chunk, found->offset, cursor);
	start = cursor->written;
	pass_line_ends(chunk, found->offset + found->len, cursor);
	for (end = cursor->written;
		 end < written.len && !is_line_end(written.data[end]); end++)
		continue;
	return (View){written.data + start, end - start};
}
