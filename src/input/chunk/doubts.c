/*
 * doubts.c
 *	  Warn, once in a load, of each way in which its input may be misread.
 *
 * Chunks are scanned in any order, so a warning waits until the input has been
 * read.  Only then is its first place known.
 */
#include "input/chunk/doubts.h"

#include <inttypes.h>
#include <stdlib.h>

#include "input/chunk/hints.h"

/*
 * A place is one number, with a file's index in the high bits and a line's
 * number in the low ones, so that places compare in input order and can be
 * replaced atomically.
 */
#define LINE_BITS 40
#define NOWHERE UINT64_MAX

struct Doubts
{
	_Atomic uint64_t first_place[NUM_DOUBTS];
};

typedef struct Warning
{
	const char *text;
	FormatId format; /* whose options end the text, or FORMAT_DETECT */
} Warning;

static const Warning warnings[NUM_DOUBTS] = {
	[DOUBT_EMPTY_TEXT] =
		{"an empty field is read as a null, as in CSV; if it is COPY text's empty string, give",
		 FORMAT_TEXT},
	[DOUBT_BACKSLASH] =
		{"backslashes are read as data, as in CSV; if they are COPY text's escapes, give",
		 FORMAT_TEXT},
	[DOUBT_QUOTES] =
		{"quotes are removed, as in CSV; if they are data, as in COPY text, give",
		 FORMAT_TEXT},
	[DOUBT_CENTURY] =
		{"a two-digit year does not show its century, and is taken to be from 1970 to 2069",
		 FORMAT_DETECT},
	[DOUBT_BLANK_ROWS] =
		{"rows of delimiters alone are dropped from here to the end; if they are rows of nulls, give",
		 FORMAT_CSV},
	[DOUBT_END_MARKER] =
		{"all from here on is ignored, since it follows the end marker \"\\.\"",
		 FORMAT_DETECT},
	[DOUBT_MEMBER_ORDER] =
		{"the next file's name comes before this one's, but those of an archive in a pipe are loaded in the order stored",
		 FORMAT_DETECT},
	[DOUBT_CSV_OPTIONS] =
		{"--null, --default, --decimal-comma and --trim are for CSV and text, and do nothing here",
		 FORMAT_DETECT},
	[DOUBT_VALUES_IN_PATH] =
		{"the values in folders' names are not loaded; to take one, give for example --set=\"year=substring(:file from 'year=([^/]*)')\"",
		 FORMAT_DETECT},
	[DOUBT_HEADER_OF_VALUES] =
		{"the first row is taken for the header, though it has a number or a date; if it is data, give --no-header",
		 FORMAT_DETECT},
	[DOUBT_WHOLE_LINES] = {
		"each line is stored whole, though its first key is the column's name",
		FORMAT_DETECT}};

Doubts *
doubts_create(void)
{
	Doubts *doubts = memory_alloc(1, sizeof(Doubts));

	for (int i = 0; i < NUM_DOUBTS; i++)
		doubts->first_place[i] = NOWHERE;
	return doubts;
}

void
doubts_free(Doubts *doubts)
{
	free(doubts);
}

/* Pack a line of this file into a place. */
static uint64_t
place_of(const SourceInfo *source, uint64_t line)
{
	return (uint64_t) source->public.index << LINE_BITS | line;
}

bool
doubt_is_new(const SourceInfo *source, Doubt doubt, uint64_t line)
{
	return place_of(source, line) < source->doubts->first_place[doubt];
}

void
doubt_note(const SourceInfo *source, Doubt doubt, uint64_t line)
{
	_Atomic uint64_t *first = &source->doubts->first_place[doubt];
	uint64_t place = place_of(source, line);
	uint64_t known = *first;

	while (place < known && !atomic_compare_exchange_weak(first, &known, place))
		;
}

/*
 * Warn if one file was read as COPY text and another as tab-separated CSV,
 * with no proof that it is CSV.  They may be parts of one export, of which
 * only some happen to have a sign of COPY text.
 */
static void
warn_of_mixed_formats(SourceInfo *const *sources, int nsources)
{
	const SourceInfo *text = NULL;
	const SourceInfo *csv = NULL;
	Buffer message = {0};

	for (int i = nsources - 1; i >= 0; i--)
	{
		if (sources[i]->tab_evidence == EVIDENCE_OF_TEXT)
			text = sources[i];
		if (source_may_be_text(sources[i]) &&
			sources[i]->public.dialect.delimiter == '\t')
			csv = sources[i];
	}
	if (text == NULL || csv == NULL)
		return;
	buffer_printf(
		&message,
		"it is read as CSV, but file \"%s\" as COPY text; if both are COPY text, give %s",
		text->public.name, hint_format_options(csv, FORMAT_TEXT).text);
	source_warn(csv, message.data);
	buffer_free(&message);
}

void
doubts_report(const Doubts *doubts, SourceInfo *const *sources, int nsources)
{
	for (int i = 0; i < NUM_DOUBTS; i++)
	{
		uint64_t place = doubts->first_place[i];
		const SourceInfo *source;
		uint64_t line;
		Buffer message = {0};

		if (place == NOWHERE)
			continue;
		source = sources[place >> LINE_BITS];
		line = place & ((UINT64_C(1) << LINE_BITS) - 1);
		buffer_printf(&message, "file \"%s\"", source->public.name);
		if (line > 0)
			buffer_printf(&message, ", line %" PRIu64, line);
		buffer_printf(&message, ": %s", warnings[i].text);
		if (warnings[i].format != FORMAT_DETECT)
			buffer_printf(&message, " %s",
						  hint_format_options(source, warnings[i].format).text);
		if (warnings[i].format == FORMAT_CSV && source_may_be_text(source))
			buffer_printf(&message, "; if the file is COPY text, give %s",
						  hint_format_options(source, FORMAT_TEXT).text);
		source->options->notice(true, message.data);
		buffer_free(&message);
	}
	warn_of_mixed_formats(sources, nsources);
}
