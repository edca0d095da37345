/*
 * sample.c
 *	  Outline a file's first rows, as they would be under one delimiter.
 *
 * libcsv suits this better than our scanner: to it, a quote in the middle of a
 * field is data, so a title or a wrong delimiter does not derail the rest.
 */
#include "input/format/delimited/sample.h"

#include <csv.h>

#include "base/ascii.h"

/* What libcsv's callbacks share: the sample, and the row being counted. */
typedef struct Outliner
{
	Sample *sample;
	const SourceInfo *source;
	SampleRow row;
	bool row_ended;
} Outliner;

/*
 * Does a field look like a value for this kind of column, rather than a name?
 * A name starts as a word does, and one for a date has no digits.  In a text
 * column, the two cannot be told apart.
 */
static bool
looks_like_value(ColumnKind kind, const char *bytes, size_t len)
{
	if (kind == COLUMN_TEXT || len == 0)
		return false;
	for (size_t i = 0; kind == COLUMN_DATE && i < len; i++)
		if (is_digit(bytes[i]))
			return true;
	return is_digit(bytes[0]) || strchr("+-.{[(\\", bytes[0]) != NULL;
}

/* Count a field in the current row. libcsv calls this for each field. */
static void
take_field(void *bytes, size_t len, void *arg)
{
	Outliner *outliner = arg;
	const SourceInfo *source = outliner->source;
	SampleRow *row = &outliner->row;
	int expected = row->nfields < source->public.nfields
					   ? source->public.column_of_field[row->nfields]
					   : -1;
	NameMatch match = names_find(source->names, bytes, len);

	row->nfields++;
	row->nfilled += len > 0;
	row->nnamed += match.fit != FIT_NONE;
	row->nmisplaced += match.fit != FIT_NONE && match.column != expected;
	row->nvalues +=
		match.fit == FIT_NONE && expected >= 0 &&
		looks_like_value(source->options->columns[expected].kind, bytes, len);
	row->last_empty = len == 0;
}

/*
 * Add the current row to the sample, unless all of its fields are empty, and
 * start the next. libcsv calls this at each row's end.
 */
static void
take_row(int terminator, void *arg)
{
	Outliner *outliner = arg;
	Sample *sample = outliner->sample;

	(void) terminator;
	if (outliner->row.nfilled > 0 && sample->nrows < SAMPLE_ROWS)
		sample->rows[sample->nrows++] = outliner->row;
	outliner->row = (SampleRow){0};
	outliner->row_ended = true;
}

/* Tell libcsv that no byte is a space, so that it trims none from a field. */
static int
is_never_space(unsigned char c)
{
	(void) c;
	return false;
}

/*
 * With --trim, it is to trim spaces and tabs, unless those are the delimiter.
 */
static int
is_space(unsigned char c)
{
	return c == ' ' || c == '\t';
}

void
sample_outline(Sample *sample, View text, bool whole, char delimiter,
			   char quote, const SourceInfo *source)
{
	Outliner outliner = {.sample = sample, .source = source, .row_ended = true};
	struct csv_parser parser;

	sample->delimiter = delimiter;
	sample->nrows = 0;
	csv_init(&parser, CSV_REPALL_NL);
	csv_set_delim(&parser, (unsigned char) delimiter);
	csv_set_quote(&parser, (unsigned char) quote);
	csv_set_space_func(&parser,
					   source->public.dialect.trim ? is_space : is_never_space);
	csv_set_blk_size(&parser, text.len + 1);

	/* A line at a time, since libcsv does not say where a row starts. */
	for (int line = 0; text.len > 0 && sample->nrows < SAMPLE_ROWS; line++)
	{
		size_t len = view_line_length(text);

		if (len == 0)
			len = text.len;
		if (outliner.row_ended)
			outliner.row.line = line;
		outliner.row_ended = false;
		if (csv_parse(&parser, text.data, len, take_field, take_row,
					  &outliner) < len)
			memory_exhausted();
		if (source->public.dialect.single_line && !outliner.row_ended &&
			view_line_length(text) > 0)
			csv_fini(&parser, take_field, take_row, &outliner);
		text = (View){text.data + len, text.len - len};
	}
	if (whole)
		csv_fini(&parser, take_field, take_row, &outliner);
	csv_free(&parser);
}

bool
sample_fits(const Sample *sample, int first, int nfields, bool trailing)
{
	int nfitting = 0;

	for (int r = first; r < sample->nrows; r++)
		nfitting += sample->rows[r].nfields == nfields + trailing &&
					(!trailing || sample->rows[r].last_empty);
	return nfitting > 0 && 2 * nfitting > sample->nrows - first;
}
