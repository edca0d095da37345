/*
 * rowends.c
 *	  Find where the rows of CSV or text end, slice by slice.
 */
#include "input/chunk/chunk.h"
#include "input/chunk/doubts.h"
#include "input/format/delimited/delimited.h"

/*
 * Should rows of delimiters alone be dropped from the end of this file?
 * Spreadsheets end their files with such rows.  This applies only to CSV that
 * was detected, and has several columns.
 */
static bool
drops_blank_tail(const SourceInfo *source)
{
	return source->public.dialect.format == FORMAT_CSV &&
		   source->syntax.line_ends == ENDS_ANY;
}

/*
 * Return the bytes' length without any delimiters and line ends at their end.
 */
static size_t
trim_blanks(const Syntax *syntax, const char *bytes, size_t len)
{
	while (len > 0 && (bytes[len - 1] == syntax->delimiter ||
					   bytes[len - 1] == '\n' || bytes[len - 1] == '\r'))
		len--;
	return len;
}

/*
 * Move the cut in *ends back to the end of the last row that has data.  The
 * blank rows after it stay in the remainder until it is known what follows
 * them: they join a later chunk if data does, and are dropped if the file
 * ends.
 */
static void
hold_back_blank_rows(const Syntax *syntax, DelimitedFraming *state,
					 const char *slice, size_t len, RowEnds *ends)
{
	size_t data_end = trim_blanks(syntax, slice, ends->end);
	bool data_follows =
		trim_blanks(syntax, slice + ends->end, len - ends->end) > 0;
	size_t end = 0;

	if (ends->end > 0 && (data_end > 0 || state->has_data))
	{
		const char *line_end =
			memchr(slice + data_end, syntax->line_char, ends->end - data_end);

		end = (size_t) (line_end - slice) + 1;
		state->has_data = state->has_delimiter = false;
	}
	for (; ends->end > end; ends->end--)
	{
		bool line = slice[ends->end - 1] == syntax->line_char;

		ends->nlines -= line;
		ends->nlines_after += line;
	}
	state->has_data |= data_follows;
	state->has_delimiter |=
		memchr(slice + end, syntax->delimiter, len - end) != NULL;
}

Survey
delimited_survey(const SourceInfo *source, const char *data, size_t len)
{
	return survey_slice(&source->row_syntax, data, len);
}

SliceEnds
delimited_find_row_ends(const SourceInfo *source, void *framing,
						const Slice *slice)
{
	DelimitedFraming *state = framing;
	const Syntax *syntax = &source->row_syntax;
	RowEnds ends = survey_find_row_ends(slice->survey, syntax, &state->lexer,
										slice->data, slice->len);

	if (drops_blank_tail(source))
		hold_back_blank_rows(syntax, state, slice->data, slice->len, &ends);
	else
		state->has_data = true;
	state->ended = ends.at_marker;
	state->data_follows_end =
		state->ended &&
		trim_blanks(syntax, slice->data + ends.end, slice->len - ends.end) > 0;

	/* The last row needs no line end. */
	return (SliceEnds){ends,
					   slice->is_last && !state->ended && state->has_data};
}

bool
delimited_check_remainder(const SourceInfo *source, const void *framing,
						  Remainder remainder, LoadError *err)
{
	const DelimitedFraming *state = framing;

	if (state->data_follows_end && source->detected)
		doubt_note(source, DOUBT_END_MARKER, remainder.first_line);
	if (remainder.input_ended && !state->has_data && state->has_delimiter)
		doubt_note(source, DOUBT_BLANK_ROWS, remainder.first_line);
	return state->ended || remainder.nbytes <= source->max_row_bytes ||
		   chunk_report_long_row(source, remainder.first_line,
								 state->lexer.in_quotes, err);
}
