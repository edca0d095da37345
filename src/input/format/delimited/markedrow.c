/*
 * markedrow.c
 *	  Read the fields of a row that needs a closer look than the lexer's.
 */
#include "input/format/delimited/markedrow.h"

#include "base/ascii.h"
#include "input/chunk/hints.h"
#include "input/format/delimited/tabs.h"
#include "input/lex/unquote.h"
#include "input/values/amounts.h"

/* One field that is being read: its text as written, and its value so far. */
typedef struct FieldScan
{
	Chunk *chunk;
	const InputColumn *column; /* NULL if it is ignored, or in a header */
	const char *raw;
	size_t raw_len;
	Field value;
	Findings findings;
	uint64_t line;
	bool alone; /* in its row */
} FieldScan;

bool
markedrow_only_marks_matter(const SourceInfo *source, bool *empty_is_null)
{
	const Dialect *dialect = &source->public.dialect;
	bool plain = dialect->default_marker == NULL && !dialect->decimal_comma &&
				 !dialect->trim;

	*empty_is_null = false;
	for (int i = 0; i < dialect->nnulls; i++)
	{
		if (dialect->nulls[i][0] == '\0')
			*empty_is_null = true;
		else
			plain &=
				source->syntax.text_escapes && strchr(dialect->nulls[i], '\\');
	}
	for (int i = 0; i < source->options->ncolumns; i++)
		plain &= !source->options->columns[i].force_not_null;
	return plain;
}

/* Count the marked bytes in a range of the chunk, but stop at three. */
static inline uint32_t
count_marks(const Chunk *chunk, size_t offset, size_t len)
{
	const uint64_t *marks = chunk->index.marks.items;
	size_t end = offset + len;
	uint32_t count = 0;

	/* Callers only tell none, two and more apart. */
	while (offset < end && count <= 2)
	{
		uint64_t bits = marks[offset / STRIPE_BYTES] >> (offset % STRIPE_BYTES);

		if (end - offset < STRIPE_BYTES)
			bits &= (UINT64_C(1) << (end - offset)) - 1;
		for (; bits != 0 && count <= 2; bits &= bits - 1)
			count++;
		offset += STRIPE_BYTES - offset % STRIPE_BYTES;
	}
	return count;
}

/*
 * Point the field's value at the free space after the chunk's text, and return
 * that space.  The caller fills it and advances text.len.  The scanner has
 * made room for a copy of every field, so the buffer never moves.
 */
static char *
place_copy(FieldScan *scan)
{
	Chunk *chunk = scan->chunk;

	scan->value.offset = (uint32_t) (chunk->text.len - chunk->start);
	return chunk->text.data + chunk->text.len;
}

/*
 * Unquote, the quick way, a field that starts and ends with a quote.  If those
 * are its only marks, the value is what lies between them, and needs no copy;
 * otherwise doubled quotes are undone.  Returns false if the field has
 * anything else, which takes unquote_csv.
 */
static bool
unquote_enclosed(FieldScan *scan, uint32_t nmarks)
{
	Chunk *chunk = scan->chunk;
	const Syntax *syntax = &chunk->source->syntax;
	size_t start = (size_t) (scan->raw - chunk_data(chunk)) + 1;
	size_t len = scan->raw_len - 2;

	if (nmarks == 2)
	{
		scan->value = (Field){(uint32_t) start, (int32_t) len};
		return true;
	}
	if (syntax->escape != syntax->quote)
		return false;
	len = unquote_doubled(syntax->quote, chunk_data(chunk),
						  chunk->index.marks.items, start, start + len,
						  place_copy(scan));
	if (len == SIZE_MAX)
		return false;
	scan->value.len = (int32_t) len;
	chunk->text.len += len;
	return true;
}

/*
 * Remove the quotes or escapes of a field that has marks, and note in
 * scan->findings what was met on the way.
 */
static void
unquote(FieldScan *scan, uint32_t nmarks)
{
	const Syntax *syntax = &scan->chunk->source->syntax;
	const char *raw = scan->raw;
	size_t len = scan->raw_len;

	if (nmarks >= 2 && syntax->quote != '\0' && raw[0] == syntax->quote &&
		raw[len - 1] == syntax->quote && unquote_enclosed(scan, nmarks))
	{
		scan->findings.quoted = true;
		return;
	}
	if (syntax->text_escapes)
		len = unquote_text(raw, len, place_copy(scan), &scan->findings);
	else
		len = unquote_csv(syntax, raw, len, place_copy(scan), &scan->findings);
	scan->value.len = (int32_t) len;
	scan->chunk->text.len += len;
	scan->raw_len -= scan->findings.ends_in_backslash;
}

/* Add the field's column and text to err, and return the verdict given. */
static RowVerdict
blame(const FieldScan *scan, RowVerdict verdict, LoadError *err)
{
	if (scan->column != NULL)
		error_column(err, scan->column->name);
	error_value(err, scan->raw, scan->raw_len);
	return verdict;
}

RowVerdict
markedrow_report_line_end(const SourceInfo *source, char line_end,
						  LoadError *err)
{
	error_set_malformed(err, "%s %s found in data",
						source->syntax.text_escapes ? "literal" : "unquoted",
						line_end == '\r' ? "carriage return" : "newline");
	if (!source->detected && (source->public.nfields > 1 || line_end == '\n'))
		error_hint(err, "Without --format, a file may mix its line ends.");
	return VERDICT_BAD;
}

/*
 * Decide whether what unquoting met makes the row bad, or shows that the file
 * is misread.  Stray quotes and signs of another format count only if the
 * format was detected; with --format, they are read as COPY reads them.
 */
static RowVerdict
judge_findings(const FieldScan *scan, LoadError *err)
{
	const SourceInfo *source = scan->chunk->source;
	const Findings *findings = &scan->findings;

	if (findings->stray_quote && source->detected)
	{
		error_set(err, "quote in the middle of an unquoted field");
		hint_on_quotes(source, scan->raw, scan->raw_len, err);
		return blame(scan,
					 source->public.dialect.single_line ? VERDICT_BAD
														: VERDICT_MISREAD,
					 err);
	}
	if (source->detected &&
		!tabs_check_field(source,
						  &(MarkedField){{scan->raw, scan->raw_len},
										 scan->line,
										 findings->quoted,
										 scan->column,
										 scan->alone},
						  err))
		return blame(scan, VERDICT_MISREAD, err);
	if (findings->marker != NULL)
	{
		error_set_malformed(err, "end-of-copy marker is not alone on its line");
		return blame(scan, VERDICT_MISREAD, err);
	}
	if (findings->short_hex_at_end && hex_value(source->syntax.delimiter) >= 0)
	{
		error_set(err, "cannot tell the delimiter from a hexadecimal digit");
		return blame(scan, VERDICT_MISREAD, err);
	}
	if (findings->line_end == '\0')
		return VERDICT_GOOD;
	return markedrow_report_line_end(source, findings->line_end, err);
}

/*
 * Check that a value is valid in the database's encoding, after escapes have
 * put a NUL or a byte beyond ASCII in it.  The chunk was verified before those
 * bytes existed.  CopyReadAttributesText() makes the same check.
 */
static RowVerdict
verify_escapes(const FieldScan *scan, LoadError *err)
{
	Chunk *chunk = scan->chunk;
	ConvertResult result = recoder_run(chunk->source->verifier,
									   chunk_data(chunk) + scan->value.offset,
									   (size_t) scan->value.len, NULL, err);

	chunk->public.ascii = false;
	if (result == CONVERT_INVALID)
		return blame(scan, VERDICT_BAD, err);
	return result == CONVERT_OK ? VERDICT_GOOD : VERDICT_NO_ANSWER;
}

/*
 * Turn a number's comma into a period, for --decimal-comma.  A number that has
 * a period already is refused, since that may separate thousands.
 */
static RowVerdict
replace_decimal_comma(FieldScan *scan, LoadError *err)
{
	Chunk *chunk = scan->chunk;
	size_t len = (size_t) scan->value.len;
	char *bytes = chunk_data(chunk) + scan->value.offset;
	char *comma = memchr(bytes, ',', len);

	if (memchr(bytes, '.', len) != NULL)
	{
		error_set(err,
				  "number has a period, although --decimal-comma was given");
		amount_hint(chunk->source, scan->column, (View){bytes, len}, err);
		return blame(scan, VERDICT_BAD, err);
	}
	if (comma == NULL)
		return VERDICT_GOOD;

	/* The row's own text stays as it is, for the reject file. */
	if (scan->value.offset < chunk->len)
	{
		comma = (char *) memcpy(place_copy(scan), bytes, len) + (comma - bytes);
		chunk->text.len += len;
	}
	*comma = '.';
	return VERDICT_GOOD;
}

/*
 * Does the field stand for a null?  An unquoted one does if it is written as a
 * null string, unless its column has --force-not-null.  A quoted one does only
 * if its value is a null string and its column has --force-null.
 */
static inline bool
is_null(const FieldScan *scan)
{
	const Dialect *dialect = &scan->chunk->source->public.dialect;
	const InputColumn *column = scan->column;

	if (!scan->findings.quoted)
		return dialect_is_null(dialect, scan->raw, scan->raw_len) &&
			   (column == NULL || !column->force_not_null);
	return column != NULL && column->force_null &&
		   dialect_is_null(dialect,
						   chunk_data(scan->chunk) + scan->value.offset,
						   (size_t) scan->value.len);
}

/*
 * Give an unquoted value its final meaning: a null, the column's default, or
 * data, which may still need verifying or its decimal comma replaced.
 */
static inline RowVerdict
interpret(FieldScan *scan, LoadError *err)
{
	const Dialect *dialect = &scan->chunk->source->public.dialect;
	const InputColumn *column = scan->column;

	if (is_null(scan))
		scan->value.len = FIELD_NULL;
	else if (column == NULL)
		return VERDICT_GOOD;
	else if (dialect->default_marker != NULL &&
			 bytes_equal(scan->raw, scan->raw_len, dialect->default_marker))
	{
		scan->value.len = FIELD_DEFAULT;
		if (column->has_default)
			return VERDICT_GOOD;
		error_set_malformed(err, "unexpected default marker in COPY data");
		error_detail(err, "The column has no default value.");
		return blame(scan, VERDICT_BAD, err);
	}
	else if (scan->findings.made_high_byte)
		return verify_escapes(scan, err);
	else if (dialect->decimal_comma && column->kind == COLUMN_DECIMAL &&
			 column->notation == NOTATION_USUAL)
		return replace_decimal_comma(scan, err);
	return VERDICT_GOOD;
}

/* Return a field as it is written, but for the spaces around it, for --trim. */
static Field
trim_field(const Chunk *chunk, Field field)
{
	const char *data = chunk_data(chunk);
	View whole = {data + field.offset, field.len > 0 ? (size_t) field.len : 0};
	View kept = view_trim(whole);
	size_t nbackslashes = 0;

	/* In COPY text, a backslash makes data of a space. */
	while (chunk->source->syntax.text_escapes && nbackslashes < kept.len &&
		   kept.data[kept.len - 1 - nbackslashes] == '\\')
		nbackslashes++;
	if (nbackslashes % 2 != 0 && kept.data + kept.len < whole.data + whole.len)
		kept.len++;
	return (Field){(uint32_t) (kept.data - data), (int32_t) kept.len};
}

/*
 * Replace one field with its value: unquote it if it has marks, and then
 * interpret it.  "alone" says that it is its row's only field.
 */
static RowVerdict
read_field(Chunk *chunk, const InputColumn *column, Field *field, uint32_t line,
		   bool alone, LoadError *err)
{
	size_t len = field->len > 0 ? (size_t) field->len : 0;
	FieldScan scan = {chunk,
					  column,
					  chunk_data(chunk) + field->offset,
					  len,
					  {field->offset, (int32_t) len},
					  {0},
					  chunk->public.first_line + line,
					  alone};
	uint32_t nmarks = count_marks(chunk, field->offset, len);
	RowVerdict verdict = VERDICT_GOOD;

	if (nmarks > 0)
	{
		unquote(&scan, nmarks);
		verdict = judge_findings(&scan, err);
	}
	if (verdict == VERDICT_GOOD)
		verdict = interpret(&scan, err);
	*field = scan.value;
	return verdict;
}

/*
 * Return the first field from "first" on that has a mark, or nfields if none
 * has.  It searches the marks a stripe at a time, not field by field.
 */
static inline uint32_t
skip_unmarked(const Chunk *chunk, const Field *fields, uint32_t first,
			  uint32_t nfields)
{
	const uint64_t *marks = chunk->index.marks.items;
	const Field *last = &fields[nfields - 1];
	size_t end = last->offset + (last->len > 0 ? (size_t) last->len : 0);
	size_t mark = fields[first].offset;
	uint64_t bits = 0;

	while (mark < end &&
		   (bits = marks[mark / STRIPE_BYTES] >> mark % STRIPE_BYTES) == 0)
		mark += STRIPE_BYTES - mark % STRIPE_BYTES;
	if (bits == 0 || (mark += (size_t) __builtin_ctzll(bits)) >= end)
		return nfields;
	while (first + 1 < nfields && fields[first + 1].offset <= mark)
		first++;
	return first;
}

RowVerdict
markedrow_read(Chunk *chunk, Field *fields, uint32_t nfields, uint32_t line,
			   FieldChoice mode, LoadError *err)
{
	const SourceInfo *source = chunk->source;
	uint32_t nmapped =
		mode == FIELDS_HEADER ? 0 : (uint32_t) source->public.nfields;
	RowVerdict worst = VERDICT_GOOD;
	LoadError later;

	/* A bad field must not hide a later one that shows a misreading. */
	for (uint32_t i = 0; i < nfields && worst <= VERDICT_BAD; i++)
	{
		RowVerdict verdict;

		if (mode == FIELDS_MARKED &&
			(i = skip_unmarked(chunk, fields, i, nfields)) == nfields)
			break;
		if (source->public.dialect.trim)
			fields[i] = trim_field(chunk, fields[i]);
		verdict = read_field(
			chunk, i < nmapped ? source_field_column(source, (int) i) : NULL,
			&fields[i], line, nfields == 1, &later);
		if (verdict > worst)
		{
			worst = verdict;
			*err = later;
		}
	}
	return worst;
}
