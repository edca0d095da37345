/*
 * opening.c
 *	  Open a file and read it up to its first row, settling how it is written.
 */
#include "input/opening.h"

#include "input/chunk/chunk.h"
#include "input/chunk/doubts.h"
#include "input/chunk/hints.h"
#include "input/chunk/stamps.h"
#include "input/detect/detect.h"
#include "input/format/formats.h"
#include "input/inlet.h"
#include "input/io/unicode.h"
#include "input/values/notations.h"

/*
 * A row that never ends is found in a plain file without being kept, so there
 * the limit is the server's.  Other text must be held in memory meanwhile.
 */
#define STREAM_MAX_ROW_BYTES ((size_t) 256 * 1024 * 1024)

/*
 * Drop count lines from the stream, or all that it has, and keep the source's
 * line numbers in step.  Quotes mean nothing here.
 */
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
		len = view_line_length(view);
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

/*
 * Settle the encoding and the dialect of a file that is not binary, and drop
 * the lines above its header or its rows.
 */
static bool
open_text(SourceInfo *source, const InputTools *tools, OpenFile *open,
		  Detection *detection, LoadError *err)
{
	const ReaderOptions *options = source->options;
	const char *encoding = options->input_encoding;

	if (!unicode_prepare(&open->stream, &encoding, err))
		return false;
	source->public.frame.is_marked = encoding != options->input_encoding;
	source->recoder =
		strcmp(encoding, "UTF8") == 0 ? tools->utf8 : tools->given;
	source->verifier = tools->database;
	if (options->max_row_bytes == 0 && !open_file_is_plain(open))
		source->max_row_bytes = STREAM_MAX_ROW_BYTES;

	if (!skip_lines(source, open->stream, options->dialect.skip_lines, err) ||
		(source->public.dialect.format == FORMAT_DETECT &&
		 !detect_dialect(source, open->stream, detection, err)))
		return false;
	open->header_chooses_columns = detection->by_name;
	open->has_raw_backslash = detection->has_raw_backslash;
	return skip_lines(source, open->stream, (uint64_t) detection->nlines_above,
					  err);
}

/* Give the source its format and a settled dialect. */
static bool
settle_format(SourceInfo *source, const InputTools *tools, OpenFile *open,
			  Detection *detection, LoadError *err)
{
	Dialect *dialect = &source->public.dialect;

	if (source->detected && !detect_signature(source, open->stream, err))
		return false;
	source->max_row_bytes = source->options->max_row_bytes > 0
								? source->options->max_row_bytes
								: ROW_MAX_BYTES;

	if ((dialect->format == FORMAT_DETECT ||
		 formats_get(dialect->format)->is_text) &&
		!open_text(source, tools, open, detection, err))
		return false;
	source->public.format = formats_get(dialect->format);
	return source->public.format->settle(dialect, err);
}

/*
 * Refuse --force-null and --force-not-null where they could do nothing: in a
 * format without quotes, or for a column that the input does not have.
 */
static bool
check_forced_columns(const SourceInfo *source, LoadError *err)
{
	const ReaderOptions *options = source->options;

	for (int i = 0; i < options->ncolumns; i++)
	{
		if (!options->columns[i].force_null &&
			!options->columns[i].force_not_null)
			continue;
		if (!source->public.format->has_quotes)
			return error_set_usage(
				err, "--force-null and --force-not-null are for CSV only");
		if (source->public.field_of_column[i] < 0)
			return error_set_usage(
				err, "cannot force column \"%s\", which is not in the input",
				options->columns[i].name);
	}
	return true;
}

/* Refuse --as and --create for a format that can do nothing with them. */
static bool
check_format_serves(const SourceInfo *source, LoadError *err)
{
	const ReaderOptions *options = source->options;
	const Format *format = source->public.format;

	if (options->creates && format->profile == NULL)
		return error_set(err,
						 "cannot create a table from %s, which has no types",
						 format->title);
	for (int i = 0; format->values != FORM_TEXT && i < options->ncolumns; i++)
		if (notation_rewrites(options->columns[i].notation) &&
			source->public.field_of_column[i] >= 0)
			return error_set_usage(err, "cannot use --as with %s",
								   format->title);
	return true;
}

/*
 * See to the options for CSV, in a file that has turned out to be none.  They
 * may be meant for other files, so only one that would change amounts is
 * refused.
 */
static bool
check_dropped_options(const SourceInfo *source, LoadError *err)
{
	const ReaderOptions *options = source->options;
	const Dialect *given = &options->dialect;

	if (!source->public.format->names_columns)
		return true;
	for (int i = 0; given->decimal_comma && i < options->ncolumns; i++)
		if (options->columns[i].notation == NOTATION_AMOUNT &&
			source->public.field_of_column[i] >= 0)
			return error_set_usage(err, "cannot use --decimal-comma with %s",
								   source->public.format->title);
	if (given->nnulls > 0 || given->default_marker != NULL ||
		given->decimal_comma || given->trim)
		doubt_note(source, DOUBT_CSV_OPTIONS, 0);
	return true;
}

/*
 * Refuse a later file without a header, if it could be in the order of the
 * first file's as well as in the table's: it may be the rest of that file.
 */
static bool
check_missing_header(const SourceInfo *source, const SourceInfo *first,
					 LoadError *err)
{
	if (!first->reordered || !source->public.format->is_text ||
		source->public.format->names_columns ||
		source->public.dialect.header != HEADER_NONE ||
		source->public.nfields != first->public.nfields)
		return true;
	error_set(err, "cannot tell the order of the columns");
	error_detail(
		err,
		"This file has no header, and that of \"%s\" is in another order than the table.",
		first->public.name);
	error_hint(err, "If all the files are in that order, give %s.",
			   hint_column_list(first, "--columns",
								first->public.column_of_field,
								first->public.nfields)
				   .text);
	return source_place_error(source, source->first_line, err);
}

/*
 * Refuse a file that gives other columns than the first, where the rows are
 * stamped: one statement will move them all on from their staging table.
 */
static bool
check_same_columns(const SourceInfo *source, const SourceInfo *first,
				   LoadError *err)
{
	const ReaderOptions *options = source->options;

	for (int i = 0; options->stamping.count > 0 && i < options->ncolumns; i++)
	{
		bool given = source->public.field_of_column[i] >= 0;

		if (given == (first->public.field_of_column[i] >= 0))
			continue;
		error_set(err, "cannot merge files that give different columns");
		error_detail(err, "This one %s column \"%s\", and \"%s\" does not.",
					 given ? "has" : "lacks", options->columns[i].name,
					 first->public.name);
		return false;
	}
	return true;
}

/*
 * Settle the format, read whatever comes before the rows, and describe what was
 * found.  Then check that against the options and the load's first file.
 */
static bool
read_to_first_row(SourceInfo *source, const InputTools *tools, OpenFile *open,
				  LoadError *err)
{
	Detection detection = {0};

	if (!settle_format(source, tools, open, &detection, err) ||
		!source->public.format->read_preamble(source, open, err))
		return false;

	detection.by_name = open->header_chooses_columns;
	if (source->detected || open->omissions.len > 0)
		detect_describe(source, &detection, &open->description);
	if (open->omissions.len > 0)
		buffer_printf(&open->description, "%s", open->omissions.data);
	return check_forced_columns(source, err) &&
		   check_format_serves(source, err) &&
		   check_dropped_options(source, err) && stamps_evaluate(source, err) &&
		   (tools->first == NULL || !open->has_rows ||
			(check_missing_header(source, tools->first, err) &&
			 check_same_columns(source, tools->first, err)));
}

bool
opening_read(SourceInfo *source, const InputTools *tools,
			 const atomic_bool *abandoned, OpenFile *open, LoadError *err)
{
	source->names = tools->names;
	source->doubts = tools->doubts;
	source->first = tools->first;
	source->from_utf8 = tools->utf8;
	if (inlet_open(source, abandoned, open, err) &&
		read_to_first_row(source, tools, open, err))
		return true;
	return err->file == NULL && err->outcome != OUTCOME_USAGE &&
		   source_place_error(source, 0, err);
}
