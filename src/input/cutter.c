/*
 * cutter.c
 *	  Cut one file's slices at row ends.
 */
#include "input/cutter.h"

#include "input/chunk/doubts.h"
#include "input/chunk/hints.h"

Cutter
cutter_make(const SourceInfo *source, size_t max_row_bytes)
{
	return (Cutter){.source = source,
					.max_row_bytes = max_row_bytes,
					.rest_first_line = source->first_line};
}

static bool
is_binary(const SourceInfo *source)
{
	return source->public.dialect.format == FORMAT_BINARY;
}

/* Spreadsheets end their files with rows of delimiters alone. */
static bool
drops_blank_tail(const Cutter *cutter)
{
	const SourceInfo *source = cutter->source;

	return source->public.dialect.format == FORMAT_CSV &&
		   source->syntax.line_ends == ENDS_ANY;
}

/* The length without the delimiters and line ends at the end. */
static size_t
trim_blanks(const Syntax *syntax, const char *bytes, size_t len)
{
	while (len > 0 && (bytes[len - 1] == syntax->delimiter ||
					   bytes[len - 1] == '\n' || bytes[len - 1] == '\r'))
		len--;
	return len;
}

/* Move the cut back before blank rows, until it is known what follows them. */
static void
hold_back_blank_rows(Cutter *cutter, const char *slice, size_t len,
					 RowEnds *ends)
{
	const Syntax *syntax = &cutter->source->syntax;
	size_t data_end = trim_blanks(syntax, slice, ends->end);
	bool data_follows =
		trim_blanks(syntax, slice + ends->end, len - ends->end) > 0;
	size_t end = 0;

	if (ends->end > 0 && (data_end > 0 || cutter->rest_has_data))
	{
		const char *line_end =
			memchr(slice + data_end, syntax->line_char, ends->end - data_end);

		end = (size_t) (line_end - slice) + 1;
		cutter->rest_has_data = cutter->rest_has_delimiter = false;
	}
	for (; ends->end > end; ends->end--)
	{
		bool line = slice[ends->end - 1] == syntax->line_char;

		ends->nlines -= line;
		ends->nlines_after += line;
	}
	cutter->rest_has_data |= data_follows;
	cutter->rest_has_delimiter |=
		memchr(slice + end, syntax->delimiter, len - end) != NULL;
}

static RowEnds
find_text_row_ends(Cutter *cutter, const char *slice, size_t len, Survey survey)
{
	RowEnds ends = survey_find_row_ends(survey, &cutter->source->syntax,
										&cutter->lexer, slice, len);

	if (drops_blank_tail(cutter))
		hold_back_blank_rows(cutter, slice, len, &ends);
	else
		cutter->rest_has_data = true;
	return ends;
}

Survey
cutter_survey(const SourceInfo *source, const char *slice, size_t len)
{
	return is_binary(source) ? (Survey){0}
							 : survey_slice(&source->syntax, slice, len);
}

Cut
cutter_cut(Cutter *cutter, const char *slice, size_t len, Survey survey,
		   bool is_last)
{
	Cut cut = {.first_line = cutter->rest_first_line};
	RowEnds ends;

	if (cutter->ended)
		return cut;
	ends = is_binary(cutter->source)
			   ? binary_find_row_ends(&cutter->framer, slice, len)
			   : find_text_row_ends(cutter, slice, len, survey);
	cutter->ended = ends.at_marker;

	/* The last row of CSV or text needs no line end. */
	if (is_last && !is_binary(cutter->source) && !cutter->ended &&
		cutter->rest_has_data)
		return (Cut){cutter->rest_bytes, len, cut.first_line};

	if (ends.end > 0)
	{
		cut.earlier_bytes = cutter->rest_bytes;
		cut.slice_bytes = ends.end;
		cutter->rest_first_line += cutter->rest_nlines + ends.nlines;
		cutter->rest_bytes = cutter->rest_nlines = 0;
	}
	cutter->rest_bytes += len - ends.end;
	cutter->rest_nlines += ends.nlines_after;

	if (is_last && !cutter->ended && cutter->rest_has_delimiter)
		doubt_note(cutter->source, DOUBT_BLANK_ROWS, cutter->rest_first_line);
	if (cutter->ended && cutter->source->detected &&
		trim_blanks(&cutter->source->syntax, slice + ends.end, len - ends.end) >
			0)
		doubt_note(cutter->source, DOUBT_END_MARKER, cutter->rest_first_line);
	return cut;
}

bool
cutter_report_long_row(const SourceInfo *source, uint64_t line, size_t limit,
					   bool in_quotes, LoadError *err)
{
	error_set(err, "row is longer than the limit of %zu bytes", limit);
	error_sqlstate(err, SQLSTATE_LIMIT_EXCEEDED);
	if (in_quotes)
		hint_on_quotes(source, NULL, 0, err);
	else if (limit < ROW_MAX_BYTES)
		error_hint(err,
				   "Give --max-row-size=1GB, which is the server's limit.");
	if (in_quotes)
		error_detail(
			err,
			"A quote in this row has not been closed within the length that --max-row-size allows.");
	return source_place_error(source, line, err);
}

static bool
check_framing(const Cutter *cutter, bool was_last, LoadError *err)
{
	const Framer *framer = &cutter->framer;

	if (framer->problem != NULL)
		return error_set_malformed(err, "%s", framer->problem);
	if (was_last && framer->in_row)
		return error_set_malformed(err, "unexpected EOF in COPY data");
	if (was_last && !framer->saw_trailer)
		source_warn(
			cutter->source,
			"the binary input has no trailer, so it may have been cut short");
	return true;
}

bool
cutter_check(const Cutter *cutter, bool was_last, LoadError *err)
{
	if (cutter->ended)
		return true;
	if (cutter->framer.problem == NULL &&
		cutter->rest_bytes + cutter->framer.nskip > cutter->max_row_bytes)
		return cutter_report_long_row(cutter->source, cutter->rest_first_line,
									  cutter->max_row_bytes,
									  cutter->lexer.in_quotes, err);
	return !is_binary(cutter->source) || check_framing(cutter, was_last, err) ||
		   source_place_error(cutter->source, cutter->rest_first_line, err);
}
