/*
 * detect.c
 *	  Work out, from the start of a file, what the options left open.
 *
 * Where two readings would both load, this refuses to choose.
 */
#include "input/detect.h"

#include <strings.h>

static const char delimiters[] = {',', ';', '\t', '|'};

#define NUM_DELIMITERS ((int) lengthof_array(delimiters))

typedef struct Detector
{
	SourceInfo *source;
	Dialect *dialect;
	Detection *detection;
	int nsamples; /* one for each delimiter in question */
	Sample samples[NUM_DELIMITERS];
} Detector;

/* A compressed file goes by the extension before the compressor's. */
static bool
has_extension(const char *name, const char *extension)
{
	static const char *const outer[] = {"", ".gz", ".zst", ".zstd"};
	size_t len = strlen(name);

	for (size_t i = 0; i < lengthof_array(outer); i++)
	{
		size_t both = strlen(extension) + strlen(outer[i]);

		if (len >= both &&
			strcasecmp(name + len - strlen(outer[i]), outer[i]) == 0 &&
			strncasecmp(name + len - both, extension, strlen(extension)) == 0)
			return true;
	}
	return false;
}

static bool
is_tab_or_line_end(char c)
{
	return c == '\t' || c == '\n' || c == '\r';
}

/*
 * Does a tab-separated field start with these bytes, or with "whole" equal
 * them?
 */
static bool
has_tabbed_field(View text, const char *bytes, bool whole)
{
	const char *end = text.data + text.len;
	size_t len = strlen(bytes);

	for (const char *at = text.data;
		 (at = memmem(at, (size_t) (end - at), bytes, len)) != NULL; at += len)
		if ((at == text.data || is_tab_or_line_end(at[-1])) &&
			(!whole || at + len == end || is_tab_or_line_end(at[len])))
			return true;
	return false;
}

static bool
csv_was_implied(const SourceInfo *source)
{
	const Dialect *given = &source->options->dialect;
	bool implied = given->quote != '\0' || given->escape != '\0';

	for (int i = 0; i < source->options->ncolumns; i++)
		implied |= source->options->columns[i].force_null ||
				   source->options->columns[i].force_not_null;
	return implied;
}

static Format
choose_format(const SourceInfo *source, View text)
{
	char delimiter = source->public.dialect.delimiter;
	size_t first_len = sample_line_length(text);

	if (csv_was_implied(source))
		return FORMAT_CSV;
	if (has_extension(source->public.name, ".copy"))
		return FORMAT_TEXT;
	if (delimiter == '\0' &&
		memchr(text.data, '\t', first_len > 0 ? first_len : text.len))
		delimiter = '\t';
	return delimiter == '\t' && has_tabbed_field(text, "\\N", true)
			   ? FORMAT_TEXT
			   : FORMAT_CSV;
}

/* The rest of the file may yet show what its start has not. */
static Suspicion
choose_suspicion(const SourceInfo *source, View text)
{
	const Dialect *dialect = &source->public.dialect;

	if (dialect->format != FORMAT_CSV || dialect->delimiter != '\t' ||
		csv_was_implied(source))
		return SUSPECT_NOTHING;
	if (has_extension(source->public.name, ".txt") &&
		!has_tabbed_field(text, "\"", false))
		return SUSPECT_BACKSLASHES;
	for (int i = 0; i < dialect->nnulls; i++)
		if (strcmp(dialect->nulls[i], "\\N") == 0)
			return SUSPECT_NOTHING;
	return SUSPECT_NULLS;
}

/* Excel's first line, "sep=;".  Returns its length, or 0. */
static size_t
read_sep_line(Dialect *dialect, View text)
{
	size_t len = sample_line_length(text);
	size_t quoted = view_starts_with(text, "\"", 1);
	size_t end = 5 + 2 * quoted;

	if (len <= end || strncasecmp(text.data + quoted, "sep=", 4) != 0 ||
		(text.data[end] != '\r' && text.data[end] != '\n'))
		return 0;
	if (dialect->delimiter == '\0')
		dialect->delimiter = text.data[quoted + 4];
	return len;
}

static void
outline(Detector *detector, const Names *names, View text, bool whole)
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
					   known != '\0' ? known : delimiters[i], quote, names);
		detector->detection->wants_more &= sample->nrows == 0;
	}
}

static bool
is_all_names(const SampleRow *row)
{
	return row->nnamed == row->nfields - row->last_empty;
}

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

/* The likeliest header's sample, and its row in that; or NULL. */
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

/* Rows above a header are dropped only if they are too sparse to be data. */
static bool
check_titles(const Sample *sample, int header, LoadError *err)
{
	const SampleRow *names = &sample->rows[header];

	for (int r = 0; r < header && names->nfilled > 1; r++)
	{
		if (sample->rows[r].nfilled < names->nfilled)
			continue;
		error_set(err, "row of column names below rows that may be data");
		error_hint(err,
				   "Drop the lines above it with --skip, or give --no-header "
				   "to load it as data.");
		err->line = (uint64_t) names->line;
		return false;
	}
	return true;
}

/* Do most rows from "first" on have nfields, and then as many empty ones? */
static bool
fits(const Sample *sample, int first, int nfields, bool trailing)
{
	int nfitting = 0;

	for (int r = first; r < sample->nrows; r++)
		nfitting += sample->rows[r].nfields == nfields + trailing &&
					(!trailing || sample->rows[r].last_empty);
	return 2 * nfitting > sample->nrows - first;
}

/*
 * Nothing fits, and the load will fail: choose what gives the clearest error.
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

		if (!fits(sample, first, nfields, true) &&
			(detector->dialect->trailing_delimiter ||
			 !fits(sample, first, nfields, false)))
			continue;
		if (chosen != NULL &&
			!(detector->dialect->decimal_comma && chosen->delimiter == ','))
		{
			error_set(err, "cannot choose a delimiter");
			error_detail(err, "Both \"%s\" and \"%s\" give %d fields.",
						 error_excerpt(&chosen->delimiter, 1).text,
						 error_excerpt(&sample->delimiter, 1).text, nfields);
			error_hint(err, "Name the delimiter with --delimiter.");
			return NULL;
		}
		chosen = sample;
	}
	return chosen != NULL ? chosen : find_likeliest(detector, first);
}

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
			nfields > 1 && fits(sample, first, nfields, true);
	}
}

static bool
adopt_header(Detector *detector, const Sample *sample, int number,
			 LoadError *err)
{
	const SampleRow *row = &sample->rows[number];
	Detection *detection = detector->detection;
	Dialect *dialect = detector->dialect;

	if (!check_titles(sample, number, err))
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

bool
detect_dialect(SourceInfo *source, const Names *names, View text, bool whole,
			   Detection *detection, LoadError *err)
{
	Dialect *dialect = &source->public.dialect;
	Detector detector = {
		.source = source, .dialect = dialect, .detection = detection};
	size_t sep_len;

	*dialect = source->options->dialect;
	sep_len = read_sep_line(dialect, text);
	*detection = (Detection){.nlines_above = sep_len > 0};
	text = (View){text.data + sep_len, text.len - sep_len};

	dialect->format = choose_format(source, text);
	outline(&detector, names, text, whole);
	if (!find_layout(&detector, err))
	{
		err->line += sep_len > 0;
		return false;
	}
	source->suspicion = choose_suspicion(source, text);
	return true;
}

void
detect_describe(const SourceInfo *source, const Detection *detection,
				Buffer *out)
{
	const Dialect *given = &source->options->dialect;
	const Dialect *found = &source->public.dialect;
	size_t plain_len;

	if (found->format != FORMAT_CSV)
		buffer_printf(out, found->format == FORMAT_TEXT ? "COPY text"
														: "binary COPY");
	else
		buffer_printf(out, "CSV");
	plain_len = found->format == FORMAT_CSV ? out->len : 0;

	if (found->format == FORMAT_CSV && given->delimiter == '\0' &&
		found->delimiter != ',')
		buffer_printf(out, ", delimiter \"%s\"",
					  error_excerpt(&found->delimiter, 1).text);
	if (found->trailing_delimiter && !given->trailing_delimiter)
		buffer_printf(out, ", trailing delimiter");
	if (detection->ntitles > 0)
		buffer_printf(out, ", %d title line%s", detection->ntitles,
					  detection->ntitles == 1 ? "" : "s");
	if (detection->by_name)
		buffer_printf(out, ", header with column names");
	if (out->len == plain_len)
		out->len = 0;
}
