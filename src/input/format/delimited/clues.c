/*
 * clues.c
 *	  Study a file's first rows, for the hints that its errors may need.
 *
 * By the time that the server refuses a value, its file's start is long gone.
 */
#include "input/format/delimited/clues.h"

#include "base/ascii.h"
#include "input/chunk/hints.h"
#include "input/format/delimited/sample.h"

#define STUDIED_BYTES ((size_t) 64 * 1024)

/*
 * Note whether the text has fields that quotes enclose, with none within, and
 * whether any of those is a word for a null, such as "NULL".
 */
static void
study_quotes(Clues *clues, char delimiter, char quote, View text)
{
	const char *end = text.data + text.len;
	const char *open = memchr(text.data, quote, text.len);
	const char *close;

	for (; open != NULL && !clues->has_quoted_null_words; open = close)
	{
		size_t len;

		close = memchr(open + 1, quote, (size_t) (end - open - 1));
		if (close == NULL ||
			!(open == text.data || open[-1] == delimiter ||
			  is_line_end(open[-1])) ||
			!(close + 1 == end || close[1] == delimiter ||
			  is_line_end(close[1])))
			continue;
		len = (size_t) (close - open - 1);
		clues->has_quoted_fields = true;
		clues->has_quoted_null_words =
			len > 0 && hint_is_null_word(open + 1, len);
	}
}

/*
 * Say whether a first row that is read as data may be a header, so that an
 * error in it can suggest one.  It counts as data if the user has said how to
 * treat it, a header was found already, or a field looks like a value.
 */
static HeaderLook
judge_first_row(const SourceInfo *source, const SampleRow *row)
{
	if (source->options->dialect.header != HEADER_DETECT ||
		source->public.dialect.header != HEADER_NONE || row->nvalues > 0)
		return LOOKS_LIKE_DATA;
	if (row->nmisplaced == 0)
		return LOOKS_LIKE_HEADER;
	if (source->detected)
		return LOOKS_LIKE_HEADER; /* with --header, its names are looked into */
	return row->nnamed == row->nfields && source->options->listed == NULL
			   ? LOOKS_LIKE_REORDERED_HEADER
			   : LOOKS_LIKE_DATA;
}

/*
 * Count the lines of what seems to be a title above the data, or return 0.  A
 * title's rows have at most half of the expected fields, and most rows below
 * it must have the right number.
 */
static int
count_title_lines(const SourceInfo *source, const Sample *sample)
{
	int nfields = source->public.nfields;
	int first = 0;

	while (first < sample->nrows && 2 * sample->rows[first].nfields <= nfields)
		first++;
	return source->public.dialect.header == HEADER_NONE &&
				   sample_fits(sample, first, nfields, false)
			   ? sample->rows[first].line
			   : 0;
}

/*
 * Look for the reason why the first row has the wrong number of fields: a
 * trailing delimiter, a title, other columns than the table's, or another
 * delimiter. hint_on_count turns the findings into advice.
 */
static void
study_counts(SourceInfo *source, const Sample *sample, View text, bool whole)
{
	const Dialect *dialect = &source->public.dialect;
	int nfields = source->public.nfields;
	Clues *clues = &source->clues;

	clues->has_trailing_delimiter =
		!dialect->trailing_delimiter && sample_fits(sample, 0, nfields, true);
	clues->ntitle_lines = count_title_lines(source, sample);
	clues->counts_agree =
		sample_fits(sample, 0, sample->rows[0].nfields, false);

	for (const char *other = SAMPLE_DELIMITERS; *other != '\0' && nfields > 1;
		 other++)
	{
		Sample retried;

		sample_outline(&retried, text, whole, *other, dialect->quote, source);
		if (*other != dialect->delimiter &&
			sample_fits(&retried, 0, nfields, false))
			clues->better_delimiter = *other;
	}
}

void
clues_gather(SourceInfo *source, View text, bool whole)
{
	const Dialect *dialect = &source->public.dialect;
	Sample sample;

	if (text.len > STUDIED_BYTES)
	{
		text.len = STUDIED_BYTES;
		whole = false;
	}

	source->clues.starts_with_quote = view_starts_with(text, "\"", 1);
	source->clues.first_line_has_quote =
		memchr(text.data, '"', view_line_length(text)) != NULL;

	/* In text, quotes would matter were the file CSV after all. */
	study_quotes(&source->clues, dialect->delimiter,
				 dialect->quote != '\0' ? dialect->quote : '"', text);

	sample_outline(&sample, text, whole, dialect->delimiter, dialect->quote,
				   source);
	if (sample.nrows == 0)
		return;
	source->clues.first_row = judge_first_row(source, &sample.rows[0]);
	if (sample.rows[0].nfields !=
		source->public.nfields + dialect->trailing_delimiter)
		study_counts(source, &sample, text, whole);
}
