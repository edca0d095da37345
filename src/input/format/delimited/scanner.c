/*
 * scanner.c
 *	  Turn a chunk of CSV or text into rows of fields.
 *
 * The kernel has found the fields.  A row without marks, and with the right
 * number of them, needs nothing more.
 */
#include "input/format/delimited/scanner.h"

#include "input/chunk/hints.h"
#include "input/columns/values.h"
#include "input/format/delimited/broken.h"
#include "input/format/delimited/markedrow.h"
#include "input/format/delimited/repeats.h"

/* A row as the kernel found it. */
typedef struct Found
{
	Row *row;
	Field *fields;
	uint32_t nfields;
	uint32_t nmarks;
	bool open; /* the file ends before the row has a line end */
	bool had_cr;
} Found;

/*
 * The state of one chunk's scan.  "plain" says that fields without marks need
 * no closer look; see markedrow_only_marks_matter.
 */
typedef struct Scan
{
	Chunk *chunk;
	bool plain;
	bool empty_is_null;
	uint32_t next_invalid; /* the first span that may lie ahead */
	BrokenLines broken;
	VECTOR(Found) short_rows; /* of which only "row" and nfields are used */
} Scan;

/* Return the offset just past a field's bytes.  A null has none. */
static inline uint32_t
field_end(Field field)
{
	return field.offset + (field.len > 0 ? (uint32_t) field.len : 0);
}

/*
 * Convert the chunk's text, and have the kernel index its fields and marks.
 * Unless "broken" is NULL, no quote may stay open past its line.
 */
static bool
prepare(Chunk *chunk, bool empty_is_null, BrokenLines *broken, LoadError *err)
{
	if (!chunk_recode(chunk, err))
		return false;
	if (broken != NULL)
		broken_lines_hide(chunk, broken);

	/*
	 * Reserve room for an unquoted copy of every field, so that the text does
	 * not move later.  That costs little, since memory that no copy needs is
	 * never touched.
	 */
	chunk->text.len = chunk->start + chunk->len;
	buffer_reserve(&chunk->text, chunk->len);
	kernel_get()->index_chunk(&chunk->source->syntax, chunk_data(chunk),
							  chunk->len, empty_is_null, &chunk->index);
	return true;
}

/* Has the kernel marked the byte at this offset for a closer look? */
static bool
is_marked(const Chunk *chunk, uint32_t offset)
{
	const uint64_t *marks = chunk->index.marks.items;

	return marks[offset / STRIPE_BYTES] >> (offset % STRIPE_BYTES) & 1;
}

/*
 * Take the CR of a CRLF off the row and its last field, where the file's lines
 * may end so.  The kernel ends the row at the LF, and marks the CR before it
 * unless that is quoted.
 */
static void
strip_cr(const Scan *scan, Found *found)
{
	LineEnds line_ends = scan->chunk->source->syntax.line_ends;
	uint32_t end = found->row->offset + found->row->len;
	Field *last = &found->fields[found->nfields - 1];

	if ((line_ends != ENDS_STRICT_CRLF && line_ends != ENDS_LF_OR_CRLF) ||
		found->open || found->nmarks == 0 || last->len <= 0 ||
		chunk_data(scan->chunk)[end - 1] != '\r' ||
		!is_marked(scan->chunk, end - 1))
		return;
	found->had_cr = true;
	found->nmarks--;
	found->row->len--;
	if (--last->len == 0 && scan->empty_is_null)
		last->len = FIELD_NULL;
}

/*
 * Handle a row that ends in \., the end-of-data marker of COPY text, at which
 * the cutter has ended the input.  Returns whether the row is nothing else.
 *
 * Before version 18, CopyReadLineText() merely drops a marker that follows a
 * row's data, so with --format the same is done here.  Otherwise such a marker
 * stays, for markedrow_read to refuse.
 */
static bool
strip_end_marker(const Scan *scan, Found *found)
{
	const SourceInfo *source = scan->chunk->source;
	const char *text = chunk_data(scan->chunk) + found->row->offset;
	uint32_t len = found->row->len;
	uint32_t nbackslashes = 0;

	if (!source->syntax.text_escapes || found->open || len < 2 ||
		text[len - 1] != '.' ||
		(source->syntax.line_ends == ENDS_STRICT_CRLF && !found->had_cr))
		return false;
	while (nbackslashes < len - 1 && text[len - 2 - nbackslashes] == '\\')
		nbackslashes++;
	if (nbackslashes % 2 == 0)
		return false;

	if (len > 2 && !source->detected &&
		source->options->server_version < 180000)
	{
		found->fields[found->nfields - 1].len -= 2;
		found->row->len -= 2;
	}
	return len == 2;
}

/*
 * Has the row as many fields as the source expects?  A trailing delimiter adds
 * one, which must be empty.
 */
static bool
has_right_count(const SourceInfo *source, const Found *found)
{
	uint32_t expected = (uint32_t) source->public.nfields;
	Field last = found->fields[found->nfields - 1];

	/* An empty line is how a row without columns is written. */
	if (source->public.dialect.trailing_delimiter || expected == 0)
		return found->nfields == expected + 1 && last.len <= 0;
	return found->nfields == expected;
}

/*
 * Read a row's fields, and judge it on all but their number.  Besides a bad
 * field, the row may have a quote that never closes, invalid bytes, or a bare
 * LF where the file has CRLF.
 */
static RowVerdict
read_fields(Scan *scan, const Found *found, LoadError *err)
{
	Chunk *chunk = scan->chunk;
	const Syntax *syntax = &chunk->source->syntax;
	Field last = found->fields[found->nfields - 1]; /* as it is written */
	RowVerdict verdict = VERDICT_GOOD;

	if (found->nmarks > 0 || !scan->plain)
		verdict = markedrow_read(chunk, found->fields, found->nfields,
								 found->row->line,
								 scan->plain ? FIELDS_MARKED : FIELDS_ALL, err);
	if (verdict > VERDICT_BAD)
		return verdict;

	/* Skipping this row would skip all the rest of the file. */
	if (found->open && chunk->index.in_quotes)
	{
		error_set_malformed(err, "unterminated CSV quoted field");
		hint_on_quotes(chunk->source, chunk_data(chunk) + last.offset,
					   (size_t) last.len, err);
		return VERDICT_MISREAD;
	}
	if (chunk_is_invalid(chunk, found->row, &scan->next_invalid, err))
		return VERDICT_BAD;
	if (syntax->line_ends == ENDS_STRICT_CRLF && !found->open && !found->had_cr)
		return markedrow_report_line_end(chunk->source, '\n', err);
	return verdict;
}

/* Is the row empty, or a single field of nothing but spaces and tabs? */
static bool
is_blank_line(const Chunk *chunk, const Found *found)
{
	const char *text = chunk_data(chunk) + found->row->offset;
	uint32_t len = found->row->len;

	while (found->nfields == 1 && len > 0 &&
		   (text[len - 1] == ' ' || text[len - 1] == '\t'))
		len--;
	return len == 0;
}

/*
 * Deal with a row that make_rows cannot accept as the kernel found it.  Blank
 * lines (where they are allowed) and the end marker are dropped.  A repeat of
 * the header is rejected.  Any other row has its fields read, and is rejected
 * if it is bad.
 *
 * Returns 1 if the row is kept, good or bad; 0 if it is dropped; and -1 if the
 * server could not be asked.
 */
static int
examine_row(Scan *scan, Found *found, LoadError *err)
{
	Chunk *chunk = scan->chunk;
	bool right_count;
	Repeat repeat;
	RowVerdict verdict;

	strip_cr(scan, found);
	if (chunk->source->syntax.line_ends == ENDS_ANY &&
		is_blank_line(chunk, found))
		return 0;
	if (found->nmarks > 0 && strip_end_marker(scan, found))
		return 0;

	if (broken_lines_include(&scan->broken, found->row))
	{
		error_set_malformed(err, "unterminated CSV quoted field");
		chunk_reject(chunk, found->row, true, err);
		return 1;
	}
	repeat = repeats_check_row(
		chunk->source,
		(View){chunk_data(chunk) + found->row->offset, found->row->len}, err);
	if (repeat != REPEAT_NONE)
	{
		chunk_reject(chunk, found->row, repeat == REPEAT_SAME, err);
		return 1;
	}
	right_count = has_right_count(chunk->source, found);
	verdict = read_fields(scan, found, err);
	if (verdict == VERDICT_NO_ANSWER)
		return -1;
	if (verdict != VERDICT_GOOD)
		chunk_reject(chunk, found->row, verdict == VERDICT_BAD, err);
	else if (chunk->source->public.dialect.fill_missing &&
			 found->nfields < (uint32_t) chunk->source->public.nfields)
		vector_push(&scan->short_rows, *found);
	else if (!right_count && !(chunk->source->public.dialect.trim &&
							   has_right_count(chunk->source, found)))
		chunk_reject_count(chunk, found->row, found->nfields);
	return 1;
}

/*
 * Give the rows that are short the nulls that they lack, for --fill-missing.
 * That moves their fields to the end of all, where there is room.
 */
static void
fill_short_rows(const Scan *scan)
{
	FieldVector *all = &scan->chunk->index.fields;
	uint32_t expected = (uint32_t) scan->chunk->source->public.nfields;

	for (size_t i = 0; i < scan->short_rows.count; i++)
	{
		const Found *found = &scan->short_rows.items[i];
		Field *fields = vector_reserve(all, expected);

		for (uint32_t n = 0; n < expected; n++)
			fields[n] = n < found->nfields ? all->items[found->row->fields + n]
										   : (Field){0, FIELD_NULL};
		found->row->fields = (uint32_t) all->count;
		all->count += expected;
	}
}

/*
 * Build the chunk's rows from the kernel's running totals.  This loop runs for
 * every row, so the usual one passes three comparisons and is done: it has no
 * marks, the right number of fields, and not the length of a repeated header.
 * All others go to examine_row.
 */
static bool
make_rows(Scan *scan, LoadError *err)
{
	Chunk *chunk = scan->chunk;
	const SourceInfo *source = chunk->source;
	const RowTally *tallies = chunk->index.tallies.items;
	size_t ntallies = chunk->index.tallies.count;
	Field *fields = chunk->index.fields.items;
	Row *row = vector_reserve(&chunk->rows, ntallies);
	RowTally before = {0};

	/*
	 * "usual" is the number of fields with which a row may skip examine_row.
	 * If none may, it is 0, since every row has at least one field.
	 */
	bool shortcut = scan->plain && badrows_count(&chunk->invalid) == 0 &&
					scan->broken.quotes.count == 0 &&
					source->syntax.line_ends != ENDS_STRICT_CRLF &&
					!source->public.dialect.trailing_delimiter;
	uint32_t usual = shortcut ? (uint32_t) source->public.nfields : 0;

	/* With no header to look for, use a length that no row has. */
	uint32_t header_len = source->header_row.len > 0
							  ? (uint32_t) source->header_row.len
							  : INT32_MAX;

	for (size_t i = 0; i < ntallies; before = tallies[i++])
	{
		uint32_t offset = fields[before.nfields].offset;
		Found found = {.row = row,
					   .fields = fields + before.nfields,
					   .nfields = tallies[i].nfields - before.nfields,
					   .nmarks = tallies[i].nmarks - before.nmarks};
		int kept = 1;

		*row = (Row){before.nfields, offset,
					 field_end(fields[tallies[i].nfields - 1]) - offset,
					 before.nlines};
		if (found.nmarks > 0 || found.nfields != usual ||
			row->len - header_len <= REPEAT_EXTRA_BYTES)
		{
			Found copy = found; /* so that found itself can stay in registers */

			copy.open = chunk->index.last_row_open && i == ntallies - 1;
			kept = examine_row(scan, &copy, err);
			if (kept < 0)
				return false;
		}
		row += kept;
	}
	chunk->rows.count = (size_t) (row - chunk->rows.items);
	return true;
}

bool
scanner_scan(Chunk *chunk, LoadError *err)
{
	Scan scan = {.chunk = chunk};
	bool ok;

	scan.plain =
		markedrow_only_marks_matter(chunk->source, &scan.empty_is_null);
	ok =
		prepare(chunk, scan.empty_is_null,
				chunk->source->public.dialect.single_line ? &scan.broken : NULL,
				err) &&
		make_rows(&scan, err);
	broken_lines_restore(chunk, &scan.broken);
	if (ok)
	{
		chunk_restore_invalid(chunk);
		fill_short_rows(&scan);
	}
	vector_free(&scan.short_rows);
	return ok && values_examine(chunk, err);
}

bool
scanner_scan_header(Chunk *chunk, bool names, LoadError *err)
{
	SourceInfo *source = chunk->source;
	FieldVector *fields = &chunk->index.fields;
	Field empty = {0, 0};

	if (!prepare(chunk, false, NULL, err))
		return false;
	if (badrows_count(&chunk->invalid) > 0)
	{
		badrows_get(&chunk->invalid, 0, err);
		return false;
	}
	if (fields->count == 0)
		vector_push(fields, empty);

	if (chunk->index.in_quotes && (names || source->detected))
		return error_set_malformed(err, "unterminated CSV quoted field");
	if (chunk->index.in_quotes)
		source_warn(source,
					"a quote in the header never closes, so the whole file "
					"was skipped as its header");

	/* A header that is skipped matters only for where it ends. */
	if (!names && !source->detected && !source->syntax.text_escapes)
		return true;
	return markedrow_read(chunk, fields->items, (uint32_t) fields->count, 0,
						  FIELDS_HEADER, err) == VERDICT_GOOD;
}
