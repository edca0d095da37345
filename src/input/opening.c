/*
 * opening.c
 *	  Open a file and read it up to its first row, settling how it is written.
 */
#include "input/opening.h"

#include "input/columns/dates.h"
#include "input/cutter.h"
#include "input/detect/detect.h"
#include "input/format/delimited/clues.h"
#include "input/format/delimited/header.h"
#include "input/format/delimited/tabs.h"
#include "input/io/decompress.h"
#include "input/io/unicode.h"

/*
 * A row that never ends is found in a plain file without being kept, so there
 * the limit is the server's.  Other input must be held in memory meanwhile.
 */
#define PLAIN_MAX_ROW_BYTES ROW_MAX_BYTES
#define STREAM_MAX_ROW_BYTES ((size_t) 256 * 1024 * 1024)

#define SAMPLE_BYTES ((size_t) 64 * 1024)
#define SAMPLE_MAX_BYTES ((size_t) 16 * 1024 * 1024)

typedef struct FirstRow
{
	size_t len;		/* without its line end */
	size_t end_len; /* 0 at the end of the file; 2 for CRLF */
	char end_char;	/* the last byte of its line end */
} FirstRow;

static bool
skip_lines(SourceInfo *source, Stream *stream, uint64_t count, LoadError *err)
{
	while (count > 0)
	{
		View view;
		size_t len;

		if (!stream_peek(stream, 2, &view, err))
			return false;
		if (view.len == 0)
			break;

		/* A CR at the end of the view may be half of a CRLF. */
		len = sample_line_length(view);
		if (len == 0)
			len = view.len;
		else if (len == view.len && view.data[len - 1] == '\r' &&
				 !stream->at_end)
			len--;
		else
		{
			count--;
			source->first_line++;
			source->nlines_dropped++;
		}
		stream_skip(stream, len);
	}
	return true;
}

/* Detection can do with a rough conversion; invalid rows are reported later. */
static bool
recode_sample(const SourceInfo *source, View raw, Buffer *out, LoadError *err)
{
	out->len = 0;
	buffer_reserve(out, raw.len);
	for (int line = 0;
		 recoder_converts(source->recoder) && line < SAMPLE_ROWS && raw.len > 0;
		 line++)
	{
		size_t len =
			sample_line_length(raw) > 0 ? sample_line_length(raw) : raw.len;
		ConvertResult result =
			recoder_run(source->recoder, raw.data, len, out, err);

		if (result == CONVERT_FAILED)
			return false;
		if (result == CONVERT_INVALID)
			recoder_blank_out(source->recoder, raw.data, len, out);
		raw = (View){raw.data + len, raw.len - len};
	}
	if (recoder_converts(source->recoder))
		recoder_blank_out(source->recoder, raw.data, raw.len, out);
	else
		buffer_append(out, raw.data, raw.len);
	return true;
}

static bool
detect(SourceInfo *source, const Names *names, Stream *stream,
	   Detection *detection, LoadError *err)
{
	Buffer text = {0};
	bool ok = true;

	detection->wants_more = true;
	for (size_t len = SAMPLE_BYTES;
		 ok && detection->wants_more && len <= SAMPLE_MAX_BYTES; len *= 4)
	{
		View raw = {0};
		bool whole;

		/* However the reads happen to fall, the sample is the same. */
		ok = stream_peek(stream, len + 1, &raw, err);
		whole = raw.len <= len;
		raw.len = whole ? raw.len : len;
		ok = ok && recode_sample(source, raw, &text, err);
		if (ok && !detect_dialect(source, names, (View){text.data, text.len},
								  whole, detection, err))
			ok =
				source_place_error(source, source->first_line + err->line, err);
	}
	buffer_free(&text);
	return ok &&
		   skip_lines(source, stream, (uint64_t) detection->nlines_above, err);
}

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

/* The offset of the first LF or CR that ends a row, or the input's length. */
static bool
measure_first_row(const SourceInfo *source, OpenFile *open, size_t *len,
				  LoadError *err)
{
	Stream *stream = open->stream;
	uint64_t start = stream->ntaken;
	Lexer lexers[2] = {{0}};

	for (*len = 0; *len <= open->max_row_bytes;)
	{
		size_t seen = *len - (size_t) (stream->ntaken - start);
		View view;
		size_t lf;
		size_t cr;

		if (!stream_peek(stream, seen + 1, &view, err))
			return false;
		view = (View){view.data + seen, view.len - seen};
		lf = find_line_char(&source->syntax, '\n', &lexers[0], view);
		cr = find_line_char(&source->syntax, '\r', &lexers[1],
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
	return cutter_report_long_row(source, source->first_line,
								  open->max_row_bytes, lexers[0].in_quotes,
								  err);
}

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
		sample_line_length((View){view.data + row->len, view.len - row->len});
	row->end_char =
		row->end_len > 0 ? view.data[row->len + row->end_len - 1] : '\n';
	return true;
}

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
}

static void
set_line_ends(SourceInfo *source, const FirstRow *row, View ahead)
{
	Syntax *syntax = &source->syntax;
	Lexer lexer = {0};

	syntax->line_char = row->end_char;
	syntax->line_ends = row->end_len == 2 ? ENDS_STRICT_CRLF : ENDS_STRICT;
	if (!source->detected)
		return;

	/* With one column, an empty line is a null, and a lone CR may be data. */
	if (source->public.nfields > 1)
	{
		syntax->line_ends = ENDS_ANY;
		if (find_line_char(syntax, '\n', &lexer, ahead) < ahead.len)
			syntax->line_char = '\n';
	}
	else if (syntax->line_char == '\n')
		syntax->line_ends = ENDS_LF_OR_CRLF;
}

static bool
read_header(SourceInfo *source, const Names *names, Stream *stream,
			const FirstRow *row, bool by_name, Omissions *omissions,
			LoadError *err)
{
	HeaderMode mode = source->public.dialect.header;
	View text = {stream_view(stream).data, row->len};

	/*
	 * An end marker in the header's place ends the file, as it does for COPY.
	 */
	if (mode == HEADER_NONE ||
		(mode == HEADER_SKIP &&
		 (row->len + row->end_len == 0 ||
		  (source->syntax.text_escapes && text.len == 2 &&
		   view_starts_with(text, "\\.", 2)))))
		return true;
	if (!header_read(source, names, text, by_name, omissions, err))
		return false;

	for (size_t i = 0; i < row->len + row->end_len; i++)
		source->first_line += text.data[i] == row->end_char;
	stream_skip(stream, row->len + row->end_len);
	return true;
}

static bool
check_forced_columns(const SourceInfo *source, LoadError *err)
{
	const ReaderOptions *options = source->options;

	for (int i = 0; i < options->ncolumns; i++)
	{
		if (!options->columns[i].force_null &&
			!options->columns[i].force_not_null)
			continue;
		if (source->public.dialect.format != FORMAT_CSV)
			return error_set_usage(
				err, "--force-null and --force-not-null are for CSV only");
		if (source->public.field_of_column[i] < 0)
			return error_set_usage(
				err, "cannot force column \"%s\", which is not in the input",
				options->columns[i].name);
	}
	return true;
}

static bool
read_text_preamble(SourceInfo *source, const InputTools *tools, OpenFile *open,
				   Detection *detection, Omissions *omissions, LoadError *err)
{
	const char *encoding = source->options->input_encoding;
	Dialect *dialect = &source->public.dialect;
	FirstRow row = {0};

	if (!unicode_prepare(&open->stream, &encoding, err))
		return false;
	source->encoding_is_marked = encoding != source->options->input_encoding;
	source->recoder =
		strcmp(encoding, "UTF8") == 0 ? tools->utf8 : tools->given;
	source->verifier = tools->database;
	if (source->options->max_row_bytes == 0 && !open_file_is_plain(open))
		open->max_row_bytes = STREAM_MAX_ROW_BYTES;

	if (!skip_lines(source, open->stream, dialect->skip_lines, err) ||
		(source->detected &&
		 !detect(source, tools->names, open->stream, detection, err)) ||
		!dialect_settle(dialect, err))
		return false;
	set_syntax(source);

	detection->by_name |=
		dialect->ignore_extra_columns && dialect->header != HEADER_NONE;
	if (!find_first_row(source, open, &row, err) ||
		!read_header(source, tools->names, open->stream, &row,
					 detection->by_name, omissions, err))
		return false;
	if (source->detected)
		source->tab_evidence =
			tabs_weigh_evidence(source, detection->has_raw_backslash);
	clues_gather(source, tools->names, stream_view(open->stream),
				 open->stream->at_end);
	set_line_ends(source, &row, stream_view(open->stream));
	open->has_rows = stream_view(open->stream).len > 0;
	dates_watch(source);
	return true;
}

static bool
read_any_preamble(SourceInfo *source, const InputTools *tools, OpenFile *open,
				  LoadError *err)
{
	Dialect *dialect = &source->public.dialect;
	Detection detection = {0};
	Omissions omissions = {0};
	View view = {0};
	bool ok;

	if (!decompress_if_needed(&open->stream, err) ||
		(source->detected &&
		 !stream_peek(open->stream, BINARY_SIGNATURE_BYTES, &view, err)))
		return false;
	open->compressed = open->stream != &open->file->stream;
	open->max_row_bytes = source->options->max_row_bytes > 0
							  ? source->options->max_row_bytes
							  : PLAIN_MAX_ROW_BYTES;
	if (view_starts_with(view, BINARY_SIGNATURE, BINARY_SIGNATURE_BYTES))
		dialect->format = FORMAT_BINARY;

	ok = dialect->format == FORMAT_BINARY
			 ? dialect_settle(dialect, err) &&
				   binary_read_header(open->stream, err)
			 : read_text_preamble(source, tools, open, &detection, &omissions,
								  err);
	if (ok && (source->detected || omissions.text.len > 0))
		detect_describe(source, &detection, &open->description);
	if (ok && omissions.text.len > 0)
		buffer_printf(&open->description, "%s", omissions.text.data);
	open->is_suspect = omissions.on_both_sides;
	buffer_free(&omissions.text);
	return ok && check_forced_columns(source, err);
}

bool
preamble_read(SourceInfo *source, const InputTools *tools,
			  const atomic_bool *abandoned, OpenFile *open, LoadError *err)
{
	source->doubts = tools->doubts;
	open->file =
		file_open(source->options->files[source->public.index], abandoned, err);
	if (open->file != NULL)
	{
		open->stream = &open->file->stream;
		if (read_any_preamble(source, tools, open, err))
			return true;
	}
	return err->file == NULL && err->outcome != OUTCOME_USAGE &&
		   source_place_error(source, 0, err);
}
