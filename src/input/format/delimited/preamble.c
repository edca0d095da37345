/*
 * preamble.c
 *	  Read CSV or text up to its first row: its line ends, and its header.
 */
#include "input/chunk/chunk.h"
#include "input/columns/dates.h"
#include "input/columns/header.h"
#include "input/format/delimited/clues.h"
#include "input/format/delimited/delimited.h"
#include "input/format/delimited/sample.h"
#include "input/format/delimited/scanner.h"
#include "input/format/delimited/tabs.h"

/* The length and line end of the file's first row, which may be a header. */
typedef struct FirstRow
{
	size_t len;		/* without its line end */
	size_t end_len; /* 0 at the end of the file; 2 for CRLF */
	char end_char;	/* the last byte of its line end */
} FirstRow;

/*
 * Return the offset of the first line_char that ends a row, and so is neither
 * quoted nor escaped; or the view's length if there is none.
 */
static size_t
find_line_char(const Syntax *syntax, char line_char, Lexer *lexer, View view)
{
	Syntax changed = *syntax;
	size_t end;

	changed.line_char = line_char;
	end = kernel_get()
			  ->find_row_ends(&changed, lexer, view.data, view.len, true)
			  .end;
	return end > 0 ? end - 1 : view.len;
}

/*
 * Set *len to the offset of the first LF or CR that ends a row, or else to the
 * input's length.  It is not known yet which of them the file uses, so each
 * has its own lexer.
 *
 * The stream ends up where it was.  A plain file is consumed and then rewound,
 * so that a quote which never closes does not fill memory.
 */
static bool
measure_first_row(const SourceInfo *source, OpenFile *open, size_t *len,
				  LoadError *err)
{
	Stream *stream = open->stream;
	uint64_t start = stream->ntaken;
	Lexer lexers[2] = {{0}};

	for (*len = 0; *len <= source->max_row_bytes;)
	{
		size_t seen = *len - (size_t) (stream->ntaken - start);
		View view;
		size_t lf;
		size_t cr;

		if (!stream_peek(stream, seen + 1, &view, err))
			return false;
		view = (View){view.data + seen, view.len - seen};
		lf = find_line_char(&source->row_syntax, '\n', &lexers[0], view);
		cr = find_line_char(&source->row_syntax, '\r', &lexers[1],
							(View){view.data, lf});
		*len += cr;
		if (cr < view.len || view.len == 0)
		{
			if (stream->ntaken > start)
				file_seek(open->file, start);
			return true;
		}
		if (open_file_is_plain(open))
			stream_skip(stream, view.len);
	}
	return chunk_report_long_row(source, source->first_line,
								 lexers[0].in_quotes, err);
}

/*
 * Find the first row's length and line end, and bring all of it into the
 * stream's view.  After a CR, one more byte is needed to tell CR from CRLF.
 */
static bool
find_first_row(const SourceInfo *source, OpenFile *open, FirstRow *row,
			   LoadError *err)
{
	View view;

	if (!measure_first_row(source, open, &row->len, err) ||
		!stream_peek(open->stream, row->len + 1, &view, err) ||
		(view.len == row->len + 1 && view.data[row->len] == '\r' &&
		 !stream_peek(open->stream, row->len + 2, &view, err)))
		return false;
	if (view.len < row->len)
		return file_check_unchanged(open->file, err) &&
			   error_set(err, "the input ended early");
	row->end_len =
		view_line_length((View){view.data + row->len, view.len - row->len});
	row->end_char =
		row->end_len > 0 ? view.data[row->len + row->end_len - 1] : '\n';
	return true;
}

/* Derive the syntax by which row ends are found. */
static void
set_row_syntax(SourceInfo *source)
{
	source->row_syntax = source->syntax;
	if (source->public.dialect.single_line)
		source->row_syntax.quote = source->row_syntax.escape = '\0';
}

/*
 * Tell the lexer the dialect's special bytes.  The line end is taken to be LF
 * until set_line_ends has settled it.
 */
static void
set_syntax(SourceInfo *source)
{
	const Dialect *dialect = &source->public.dialect;

	source->syntax = (Syntax){.delimiter = dialect->delimiter,
							  .quote = dialect->quote,
							  .escape = dialect->escape,
							  .text_escapes = dialect->format == FORMAT_TEXT,
							  .mark_backslashes = source->detected &&
												  dialect->format == FORMAT_CSV,
							  .line_char = '\n',
							  .leads = recoder_leads(source->recoder)};
	set_row_syntax(source);
}

/*
 * Settle which line ends the file may use.  With --format, all must be like
 * the first row's, as for COPY.  Without it, they may be mixed; "ahead", the
 * text to come, then shows whether there are LFs to cut chunks at.
 */
static void
set_line_ends(SourceInfo *source, const FirstRow *row, View ahead)
{
	Syntax *syntax = &source->syntax;
	Lexer lexer = {0};

	source->public.frame.row_end =
		row->end_len == 2 ? (View){"\r\n", 2}
						  : (View){row->end_char == '\r' ? "\r" : "\n", 1};
	syntax->line_char = row->end_char;
	syntax->line_ends = row->end_len == 2 ? ENDS_STRICT_CRLF : ENDS_STRICT;
	if (!source->detected)
		return;

	/* With one column, an empty line is a null, and a lone CR may be data. */
	if (source->public.nfields > 1)
	{
		syntax->line_ends = ENDS_ANY;
		if (find_line_char(&source->row_syntax, '\n', &lexer, ahead) <
			ahead.len)
			syntax->line_char = '\n';
	}
	else if (syntax->line_char == '\n')
		syntax->line_ends = ENDS_LF_OR_CRLF;
}

/* Apply the fields of a scanned first row as a header's names. */
static bool
apply_names(SourceInfo *source, const Chunk *chunk, OpenFile *open,
			LoadError *err)
{
	const Field *fields = chunk->index.fields.items;
	int count = (int) chunk->index.fields.count;
	View *names = memory_alloc(count, sizeof(View));
	bool ok;

	/* A name that was read as a null is empty. */
	for (int i = 0; i < count; i++)
		names[i] = (View){chunk_data(chunk) + fields[i].offset,
						  fields[i].len > 0 ? (size_t) fields[i].len : 0};
	count -= source->public.dialect.trailing_delimiter && count > 1 &&
			 names[count - 1].len == 0;
	ok = header_apply(source, open, names, count, err);
	free(names);
	return ok;
}

/* Scan the first row, which is given without its line end, and apply it. */
static bool
read_names(SourceInfo *source, OpenFile *open, View row, LoadError *err)
{
	HeaderMode mode = source->public.dialect.header;
	Chunk *chunk = (Chunk *) batch_create();
	bool ok;

	memcpy(chunk_reset(chunk, source, 0, row.len), row.data, row.len);
	chunk->public.first_line = source->first_line;
	ok = scanner_scan_header(chunk,
							 open->header_chooses_columns ||
								 mode == HEADER_MATCH ||
								 source->options->creates,
							 err) &&
		 apply_names(source, chunk, open, err);
	if (ok && source->detected && mode != HEADER_NONE)
		buffer_append(&source->header_row, chunk_data(chunk), chunk->len);
	batch_free(&chunk->public);
	return ok || source_place_error(source, source->first_line, err);
}

/*
 * If the first row is a header, read it, and move the stream and the source's
 * first_line past it.
 */
static bool
read_header(SourceInfo *source, OpenFile *open, const FirstRow *row,
			LoadError *err)
{
	Stream *stream = open->stream;
	HeaderMode mode = source->public.dialect.header;
	View text = {stream_view(stream).data, row->len};

	/* For a new table, even a row of data tells the number of columns. */
	if (mode == HEADER_NONE && source->options->creates)
		return row->len + row->end_len == 0 ||
			   read_names(source, open, text, err);

	/* An end marker in the header's place ends the file, as in COPY. */
	if (mode == HEADER_NONE ||
		(mode == HEADER_SKIP &&
		 (row->len + row->end_len == 0 ||
		  (source->syntax.text_escapes && text.len == 2 &&
		   view_starts_with(text, "\\.", 2)))))
		return true;
	if (!read_names(source, open, text, err))
		return false;

	buffer_append(&source->public.frame.head, text.data,
				  row->len + row->end_len);
	for (size_t i = 0; i < row->len + row->end_len; i++)
		source->first_line += text.data[i] == row->end_char;
	stream_skip(stream, row->len + row->end_len);
	return true;
}

bool
delimited_read_preamble(SourceInfo *source, OpenFile *open, LoadError *err)
{
	Dialect *dialect = &source->public.dialect;
	FirstRow row = {0};

	if (source->options->creates &&
		source->options->dialect.header != HEADER_NONE)
		dialect->header = HEADER_SKIP;
	source->public.asks_defaults = dialect->default_marker != NULL;
	set_syntax(source);
	open->header_chooses_columns |=
		dialect->ignore_extra_columns && dialect->header != HEADER_NONE;
	if (!find_first_row(source, open, &row, err) ||
		!read_header(source, open, &row, err))
		return false;

	if (source->detected)
		source->tab_evidence =
			tabs_weigh_evidence(source, open->has_raw_backslash);
	clues_gather(source, stream_view(open->stream), open->stream->at_end);
	set_line_ends(source, &row, stream_view(open->stream));
	set_row_syntax(source);
	open->has_rows = stream_view(open->stream).len > 0;
	dates_watch(source);
	return true;
}
