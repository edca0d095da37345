/*
 * layout.c
 *	  Work out the format, delimiter and header from a sample of text.
 *
 * Where two readings would both load, this refuses to choose.
 *
 * The first rows are outlined under each delimiter in question.  If one outline
 * has a row that names the table's columns, that settles both the header and
 * the delimiter.  Otherwise the number of fields decides.
 */
#include "input/detect/layout.h"

#include <inttypes.h>
#include <strings.h>

#include "base/ascii.h"
#include "input/format/delimited/tabs.h"
#include "input/format/jsonl/jsonl.h"

typedef struct Detector
{
	SourceInfo *source;
	Dialect *dialect;
	Detection *detection;
	int nsamples; /* one for each delimiter in question */
	Sample samples[NUM_DELIMITERS];
} Detector;

/*
 * Recognise the first line with which Excel names a delimiter, as in "sep=;",
 * and adopt that unless one was given.  Returns the line's length, or 0.
 */
static size_t
read_sep_line(Dialect *dialect, View text)
{
	size_t len = view_line_length(text);
	size_t quoted = view_starts_with(text, "\"", 1);
	size_t end = 5 + 2 * quoted;

	if (len <= end || strncasecmp(text.data + quoted, "sep=", 4) != 0 ||
		(text.data[end] != '\r' && text.data[end] != '\n'))
		return 0;
	if (dialect->delimiter == '\0')
		dialect->delimiter = text.data[quoted + 4];
	return len;
}

/*
 * Replace a tab-separated outline with one that ignores quotes, if only then do
 * the rows have the right number of fields.
 */
static void
prefer_unquoted(const Detector *detector, Sample *sample, View text, bool whole)
{
	int nfields = detector->source->public.nfields;
	Sample unquoted;

	if (nfields <= 1 || sample_fits(sample, 0, nfields, false) ||
		memchr(text.data, '\t', text.len) == NULL)
		return;
	sample_outline(&unquoted, text, whole, '\t', '\0', detector->source);
	if (sample_fits(&unquoted, 0, nfields, false))
		*sample = unquoted;
}

/*
 * Outline the text under each delimiter in question, and ask for a longer
 * sample if none of them finds a whole row.
 */
static void
outline(Detector *detector, View text, bool whole)
{
	const Dialect *dialect = detector->dialect;
	char quote = dialect->quote != '\0' ? dialect->quote : '"';
	char known = dialect->delimiter;

	if (dialect->format == FORMAT_TEXT || dialect->no_quote)
		quote = '\0';
	if (dialect->format == FORMAT_TEXT && known == '\0')
		known = '\t';

	detector->nsamples = known != '\0' ? 1 : NUM_DELIMITERS;
	detector->detection->wants_more = !whole;
	for (int i = 0; i < detector->nsamples; i++)
	{
		Sample *sample = &detector->samples[i];

		sample_outline(sample, text, whole,
					   known != '\0' ? known : SAMPLE_DELIMITERS[i], quote,
					   detector->source);

		/* In COPY text, a quote opens nothing. */
		if (known == '\0' && sample->delimiter == '\t' && quote != '\0')
			prefer_unquoted(detector, sample, text, whole);
		detector->detection->wants_more &= sample->nrows == 0;
	}
}

/* Does every field name a column, but for an empty one at the row's end? */
static bool
is_all_names(const SampleRow *row)
{
	return row->nnamed == row->nfields - row->last_empty;
}

/*
 * Does a row name enough columns to be taken for a header?
 *
 * Names must be most of its filled fields or, if it has more fields than
 * expected, most of the number expected.  With --ignore-extra-columns, any name
 * will do.  Below the first row, a single name is held to a stricter test.
 */
static bool
looks_like_header(const Detector *detector, const SampleRow *row, bool is_first)
{
	const SourceInfo *source = detector->source;
	int expected = source->public.nfields;

	/* One name proves little further down, unless no value could be a word. */
	if (!is_first && row->nnamed < 2)
		return is_all_names(row) && expected == 1 &&
			   source_field_column(source, 0) &&
			   source_field_column(source, 0)->kind >= COLUMN_INTEGER;
	if (detector->dialect->ignore_extra_columns && row->nnamed > 0)
		return true;
	return 2 * row->nnamed > row->nfilled ||
		   (2 * row->nnamed > expected &&
			row->nfields - row->last_empty > expected);
}

/*
 * Find the likeliest header: of the rows that look like one, that with the most
 * names.  Returns its sample and sets *number to its row, or returns NULL.
 */
static const Sample *
find_header(const Detector *detector, int *number)
{
	const Sample *best = NULL;

	for (int i = 0; i < detector->nsamples; i++)
	{
		const Sample *sample = &detector->samples[i];

		for (int r = 0; r < sample->nrows; r++)
		{
			const SampleRow *row = &sample->rows[r];

			if (!looks_like_header(detector, row, r == 0))
				continue;
			if (best == NULL || row->nnamed > best->rows[*number].nnamed)
			{
				best = sample;
				*number = r;
			}
			if (row->nnamed >= 2)
				break;
		}
	}
	return best;
}

/*
 * Check that the rows above a header can be dropped as titles.  A row that
 * fills as many fields as the header may be data, and is an error.
 */
static bool
check_titles(const Detector *detector, const Sample *sample, int header,
			 LoadError *err)
{
	const SampleRow *names = &sample->rows[header];

	for (int r = 0; r < header && names->nfilled > 1; r++)
	{
		if (sample->rows[r].nfilled < names->nfilled)
			continue;
		error_set(err, "row of column names below rows that may be data");
		error_hint(
			err,
			"If the lines above it are not data, give --skip=%" PRIu64
			"; if all are, give --no-header.",
			detector->dialect->skip_lines +
				(uint64_t) (detector->detection->nlines_above + names->line));
		err->line = (uint64_t) names->line;
		return false;
	}
	return true;
}

/*
 * Choose the sample that comes nearest to fitting, when none fits.  The load
 * will fail, and this delimiter should give the clearest error.
 */
static const Sample *
find_likeliest(const Detector *detector, int first)
{
	const Sample *best = &detector->samples[0];
	int best_score = 0;

	for (int i = 0; i < detector->nsamples; i++)
	{
		const Sample *sample = &detector->samples[i];
		int score = 0;

		for (int r = first; r < sample->nrows; r++)
			score += sample->rows[r].nfields == detector->source->public.nfields
						 ? 4
						 : sample->rows[r].nfields > 1;
		if (score > best_score)
		{
			best = sample;
			best_score = score;
		}
	}
	return best;
}

/* Report that the rows fit under two delimiters.  Returns NULL. */
static const Sample *
report_rivals(const Sample *one, const Sample *other, LoadError *err)
{
	error_set(err, "cannot choose a delimiter");
	error_detail(err, "Both \"%s\" and \"%s\" give rows that fit.",
				 error_excerpt(&one->delimiter, 1).text,
				 error_excerpt(&other->delimiter, 1).text);
	error_hint(
		err,
		"Name the delimiter with --delimiter, or the format with --format.");
	return NULL;
}

/*
 * Choose the sample whose rows, from "first" on, have the expected number of
 * fields.  If two do, fail and return NULL, except that with decimal commas the
 * comma gives way to the other.
 */
static const Sample *
choose_by_fit(const Detector *detector, int first, LoadError *err)
{
	int nfields = detector->source->public.nfields;
	const Sample *chosen = NULL;

	if (nfields <= 1 && !detector->dialect->trailing_delimiter)
		return &detector->samples[0];

	for (int i = 0; i < detector->nsamples; i++)
	{
		const Sample *sample = &detector->samples[i];

		if (!sample_fits(sample, first, nfields, true) &&
			(detector->dialect->trailing_delimiter ||
			 !sample_fits(sample, first, nfields, false)))
			continue;
		if (chosen != NULL &&
			!(detector->dialect->decimal_comma && chosen->delimiter == ','))
			return report_rivals(chosen, sample, err);
		chosen = sample;
	}
	return chosen != NULL ? chosen : find_likeliest(detector, first);
}

/*
 * Make a sample's delimiter the dialect's, and note a trailing delimiter if its
 * rows from "first" on have an empty field after their nfields.
 */
static void
adopt(Detector *detector, const Sample *sample, int first, int nfields)
{
	Dialect *dialect = detector->dialect;

	/* One column has no delimiter to find, but its numbers may have commas. */
	if (nfields <= 1 && dialect->delimiter == '\0' && dialect->decimal_comma)
		dialect->delimiter = ';';
	else
	{
		dialect->delimiter = sample->delimiter;
		dialect->trailing_delimiter |=
			nfields > 1 && !dialect->fill_missing &&
			sample_fits(sample, first, nfields, true);
	}
}

/*
 * Take row "number" of a sample for the header: have the titles above it
 * dropped, decide whether its names choose the columns, and adopt the
 * delimiter.
 */
static bool
adopt_header(Detector *detector, const Sample *sample, int number,
			 LoadError *err)
{
	const SampleRow *row = &sample->rows[number];
	Detection *detection = detector->detection;
	Dialect *dialect = detector->dialect;

	if (!check_titles(detector, sample, number, err))
		return false;
	detection->nlines_above += row->line;
	detection->ntitles = number;

	/* With --header, a row that is not all names is just skipped. */
	detection->by_name = dialect->header == HEADER_DETECT ||
						 dialect->ignore_extra_columns ||
						 (dialect->header == HEADER_SKIP && is_all_names(row));
	if (dialect->header == HEADER_DETECT)
		dialect->header = HEADER_SKIP;
	adopt(detector, sample, number + 1,
		  detection->by_name && detector->source->options->listed == NULL
			  ? row->nfields - row->last_empty
			  : detector->source->public.nfields);
	return true;
}

/*
 * Settle the header and the delimiter from the outlines: by a row of column
 * names if there is one, and otherwise by the number of fields.
 */
static bool
find_layout(Detector *detector, LoadError *err)
{
	Dialect *dialect = detector->dialect;
	int first =
		dialect->header == HEADER_SKIP || dialect->header == HEADER_MATCH;
	const Sample *sample = NULL;
	int number = 0;

	if (dialect->header != HEADER_NONE)
		sample = find_header(detector, &number);
	if (sample != NULL)
		return adopt_header(detector, sample, number, err);

	sample = choose_by_fit(detector, first, err);
	if (sample == NULL)
		return false;
	if (first > 0 && sample->nrows > 0 && detector->source->public.nfields > 1)
		detector->detection->nlines_above += sample->rows[0].line;
	adopt(detector, sample, first, detector->source->public.nfields);
	return true;
}

/* Does the first row of a sample have several fields, as most others do? */
static bool
is_regular(const Detector *detector, const Sample *sample)
{
	int nfields = sample->nrows > 0 ? sample->rows[0].nfields : 0;

	return nfields > 1 &&
		   (sample->nrows == 1 || detector->dialect->fill_missing ||
			sample_fits(sample, 1, nfields, false));
}

/* Refuse a first row of one word, above what looks like a table's header. */
static bool
check_no_title(const Detector *detector, const Sample *sample, LoadError *err)
{
	int first = 0;

	while (first < sample->nrows && sample->rows[first].nfilled == 1)
		first++;
	if (detector->dialect->header != HEADER_DETECT || first == 0 ||
		first == sample->nrows ||
		(sample->rows[0].nfields == 2 && sample->rows[first].nfields == 2) ||
		!sample_fits(sample, first, sample->rows[first].nfields, false))
		return true;
	error_set(err, "first row may be a title, and not the header");
	error_hint(err,
			   "If it is a title, give --skip=%" PRIu64
			   "; if it is the header, give --header.",
			   detector->dialect->skip_lines +
				   (uint64_t) (detector->detection->nlines_above +
							   sample->rows[first].line));
	err->line = (uint64_t) sample->rows[0].line;
	return false;
}

/*
 * Choose the sample for a table that is yet to be made: the one that is regular
 * or, failing that, whose first row has the most fields.  NULL on failure.
 */
static const Sample *
choose_without_table(const Detector *detector, LoadError *err)
{
	const Sample *chosen = NULL;
	const Sample *widest = &detector->samples[0];

	for (int i = 0; i < detector->nsamples; i++)
	{
		const Sample *sample = &detector->samples[i];

		if (sample->nrows > 0 &&
			(widest->nrows == 0 ||
			 sample->rows[0].nfields > widest->rows[0].nfields))
			widest = sample;
		if (!is_regular(detector, sample))
			continue;
		if (chosen != NULL &&
			!(detector->dialect->decimal_comma && chosen->delimiter == ','))
			return report_rivals(chosen, sample, err);
		chosen = sample;
	}
	for (int i = 0; i < detector->nsamples; i++)
		if ((chosen == NULL || chosen == &detector->samples[i]) &&
			!check_no_title(detector, &detector->samples[i], err))
			return NULL;
	return chosen != NULL ? chosen : widest;
}

/* Settle the delimiter for --create, where the first row is the header. */
static bool
find_new_layout(Detector *detector, LoadError *err)
{
	const Sample *sample = choose_without_table(detector, err);
	bool has_header = detector->dialect->header != HEADER_NONE;
	bool all_end_empty;

	if (sample == NULL)
		return false;
	if (sample->nrows == 0 || sample->rows[0].nfields == 1)
	{
		adopt(detector, sample, 0, 1);
		return true;
	}
	detector->dialect->delimiter = sample->delimiter;
	detector->detection->by_name = has_header;
	if (has_header)
		detector->detection->nlines_above += sample->rows[0].line;

	/* Without a header, the last column may just be empty so far. */
	all_end_empty = !detector->dialect->fill_missing &&
					(has_header || sample->delimiter == '|');
	for (int r = 0; r < sample->nrows; r++)
		all_end_empty &= sample->rows[r].last_empty;
	detector->dialect->trailing_delimiter |= all_end_empty;
	return true;
}

/* Return the text without a last line that the sample has cut short. */
static View
complete_lines(View text, bool whole)
{
	while (!whole && text.len > 0 && !is_line_end(text.data[text.len - 1]))
		text.len--;
	return text;
}

bool
layout_detect(SourceInfo *source, View text, bool whole, Detection *detection,
			  LoadError *err)
{
	Dialect *dialect = &source->public.dialect;
	Detector detector = {
		.source = source, .dialect = dialect, .detection = detection};
	size_t sep_len;

	*dialect = source->options->dialect;
	sep_len = read_sep_line(dialect, text);
	*detection = (Detection){.nlines_above = sep_len > 0};
	text = (View){text.data + sep_len, text.len - sep_len};

	dialect->format =
		tabs_choose_format(source, complete_lines(text, whole), whole);
	if (sep_len == 0 && jsonl_is_likely(source, text))
	{
		*dialect = dialect_for_other_format(dialect, FORMAT_JSONL);
		source->json_may_be_text =
			!source->options->creates && !jsonl_is_named(source) &&
			!tabs_has_raw_backslash(complete_lines(text, whole), '\t');
		return true;
	}
	outline(&detector, text, whole);
	if (!(source->options->creates ? find_new_layout(&detector, err)
								   : find_layout(&detector, err)))
	{
		err->line += sep_len > 0;
		return false;
	}
	detection->has_raw_backslash = tabs_has_raw_backslash(
		complete_lines(text, whole),
		dialect->delimiter != '\0' ? dialect->delimiter : '\t');
	return true;
}
