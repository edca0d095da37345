/*
 * jsonl.c
 *	  JSON Lines: knowing it, choosing its columns, and finding its line ends.
 *
 * Any line may have any key, so the source has a field for every column that a
 * key could name.
 */
#include "input/format/jsonl/jsonl.h"

#include "base/jsontext.h"
#include "input/chunk/doubts.h"
#include "input/chunk/enumeration.h"
#include "input/columns/dates.h"
#include "input/format/jsonl/lines.h"

/* The keys in this much of a file's start are taken for those of all. */
#define SAMPLE_BYTES ((size_t) 64 * 1024)

bool
jsonl_is_named(const SourceInfo *source)
{
	return path_has_extension(source->public.name, ".jsonl") ||
		   path_has_extension(source->public.name, ".ndjson");
}

/* Is a single column of JSON to be loaded, which takes each line whole? */
static bool
has_one_json_column(const SourceInfo *source)
{
	return source->public.nfields == 1 && !source->options->creates &&
		   source_field_column(source, 0) != NULL &&
		   type_is_json(source_field_column(source, 0)->type);
}

/*
 * Is the string at "quote" a key?  SQL's arrays and ranges, such as {"a","b"}
 * and ["a","b"), start as JSON does, but have no colon there.
 */
static bool
is_key(const char *quote, const char *end)
{
	JsonCursor cursor = json_cursor((View){quote, (size_t) (end - quote)});
	JsonValue string;
	const char *next;

	if (!json_read_value(&cursor, &string))
		return false;
	next = json_skip_space(cursor.next, end);
	return next < end && *next == ':';
}

bool
jsonl_is_likely(const SourceInfo *source, View text)
{
	const Dialect *given = &source->options->dialect;
	const char *end = text.data + text.len;
	const char *first = json_skip_space(text.data, end);
	const char *second = json_skip_space(first + (first < end), end);
	View line = {first,
				 view_line_length((View){first, (size_t) (end - first)})};
	JsonCursor cursor;
	JsonValue value;

	if (second == end || (*first != '{' && *first != '[') ||
		source->public.dialect.format != FORMAT_CSV)
		return false;
	if (jsonl_is_named(source))
		return true;

	/*
	 * CSV would refuse the quote in {"a", unless it is told how to read that.
	 */
	if (*first == '[' && *second == '{')
		second = json_skip_space(second + 1, end);
	if (second == end || *second != '"' || given->no_quote ||
		given->quote != '\0' || given->delimiter != '\0')
		return false;

	/* JSON seldom has a tab in its first line; a table's fields often do. */
	if (!has_one_json_column(source) &&
		(!is_key(second, end) ||
		 memchr(text.data, '\t', (size_t) (first - text.data) + line.len)))
		return false;

	/* If the line goes on after the value, that is only its first field. */
	cursor = json_cursor(line);
	return !json_read_value(&cursor, &value) || json_check_end(&cursor);
}

static bool
settle(Dialect *dialect, LoadError *err)
{
	const char *option = dialect_find_delimited_option(dialect);

	dialect->header = HEADER_NONE;
	return option == NULL ||
		   error_set_usage(err, "cannot use %s with JSON Lines", option);
}

/* Map a field to each column that is wanted, or to all that can take one. */
static void
map_columns(SourceInfo *source, const bool *wanted)
{
	const ReaderOptions *options = source->options;
	int *columns = memory_alloc(options->ncolumns, sizeof(int));
	int count = 0;

	for (int i = 0; i < options->ncolumns; i++)
		if (column_takes_field(&options->columns[i]) &&
			(wanted == NULL || wanted[i]))
			columns[count++] = i;
	source_map_fields(source, columns, count);
	free(columns);
}

/*
 * Note which columns the sample's keys name, and list for the user the keys
 * that are ignored.
 */
static bool
study_keys(SourceInfo *source, OpenFile *open, View sample, bool *named,
		   LoadError *err)
{
	Enumeration ignored = {.out = &open->omissions, .title = "ignored"};
	Chunk *chunk = (Chunk *) batch_create();
	KeyCache keys = {.source = source};
	bool ok;

	memcpy(chunk_reset(chunk, source, 0, sample.len), sample.data, sample.len);
	ok = lines_collect_keys(chunk, &keys, err);
	for (size_t i = 0; ok && i < keys.known.count; i++)
	{
		const KnownKey *key = &keys.known.items[i];

		if (key->field >= 0)
			named[source->public.column_of_field[key->field]] = true;
		else if (source->public.dialect.ignore_extra_columns)
			enumeration_add(
				&ignored,
				error_excerpt(key->text.data + 1, key->text.len - 2).text);
	}
	enumeration_end(&ignored);
	keycache_free(&keys);
	batch_free(&chunk->public);
	return ok;
}

/* Look at the file's first lines, as many whole ones as make up the sample. */
static bool
peek_sample(const SourceInfo *source, Stream *stream, View *sample,
			LoadError *err)
{
	const char *line_end = NULL;

	for (size_t len = SAMPLE_BYTES; line_end == NULL; len *= 2)
	{
		if (!stream_peek(stream, len, sample, err))
			return false;
		if (sample->len < len || len > source->max_row_bytes)
			return true;
		line_end = memrchr(sample->data, '\n', len);
	}
	sample->len = (size_t) (line_end - sample->data) + 1;
	return true;
}

/*
 * Choose the columns by the keys.  A merge sets the input's columns in rows
 * that exist, so there it is only those that the first file's sample names: a
 * column that the input never has must keep its value.
 */
static bool
choose_columns(SourceInfo *source, OpenFile *open, LoadError *err)
{
	const ReaderOptions *options = source->options;
	bool is_narrowed = options->stamping.count > 0 && options->listed == NULL;
	bool *named = memory_alloc(options->ncolumns, sizeof(bool));
	View sample;
	bool ok = true;

	if (is_narrowed || source->public.dialect.ignore_extra_columns)
		ok = peek_sample(source, open->stream, &sample, err) &&
			 study_keys(source, open, sample, named, err);
	for (int i = 0; source->first != NULL && i < options->ncolumns; i++)
		named[i] = source->first->public.field_of_column[i] >= 0;
	if (ok && is_narrowed)
		map_columns(source, named);
	free(named);
	return ok;
}

/* Does the text start with an object whose first key is this name? */
static bool
starts_with_key(View text, const char *name)
{
	const char *end = text.data + text.len;
	const char *next = json_skip_space(text.data, end);
	size_t len = strlen(name);

	if (next == end || *next != '{')
		return false;
	next = json_skip_space(next + 1, end);
	return (size_t) (end - next) > len + 1 && next[len + 1] == '"' &&
		   memcmp(next + 1, name, len) == 0;
}

static bool
read_preamble(SourceInfo *source, OpenFile *open, LoadError *err)
{
	const ReaderOptions *options = source->options;
	View start;

	if (options->labels != NULL)
		return error_set_usage(
			err, "cannot use --columns to create a table from JSON Lines");
	if (!options->input_encoding_given)
		source->recoder = source->from_utf8;
	source->syntax = source->row_syntax =
		(Syntax){.delimiter = ',',
				 .line_char = '\n',
				 .leads = recoder_leads(source->recoder)};
	source->public.frame.row_end = (View){"\n", 1};
	source->is_wary = true;
	if (options->listed == NULL)
		map_columns(source, NULL);

	source->takes_whole_lines =
		options->finds_columns || has_one_json_column(source);
	if (!stream_peek(open->stream, 1, &start, err))
		return false;
	open->has_rows = start.len > 0;
	if (open->has_rows && source->takes_whole_lines &&
		!options->finds_columns && options->listed == NULL &&
		starts_with_key(start, source_field_column(source, 0)->name))
		doubt_note(source, DOUBT_WHOLE_LINES, 0);
	if (!source->takes_whole_lines && !choose_columns(source, open, err))
		return false;
	for (int i = 0; i < source->public.nfields && !source->takes_whole_lines;
		 i++)
		source->public.asks_defaults |=
			source_field_column(source, i) != NULL &&
			source_field_column(source, i)->has_default;
	dates_watch(source);
	return true;
}

static Survey
survey(const SourceInfo *source, const char *data, size_t len)
{
	return survey_slice(&source->row_syntax, data, len);
}

/* No string holds a bare line end, so each one ends a row, as the file does. */
static SliceEnds
find_row_ends(const SourceInfo *source, void *framing, const Slice *slice)
{
	return (SliceEnds){survey_find_row_ends(slice->survey, &source->row_syntax,
											framing, slice->data, slice->len),
					   slice->is_last};
}

static bool
check_remainder(const SourceInfo *source, const void *framing,
				Remainder remainder, LoadError *err)
{
	(void) framing;
	return remainder.nbytes <= source->max_row_bytes ||
		   chunk_report_long_row(source, remainder.first_line, false, err);
}

const Format jsonl_format = {
	.name = "jsonl",
	.title = "JSON Lines",
	.suffix = "jsonl",
	.is_text = true,
	.names_columns = true,
	.values = FORM_TEXT,
	.settle = settle,
	.read_preamble = read_preamble,
	.framing_bytes = sizeof(Lexer),
	.survey = survey,
	.find_row_ends = find_row_ends,
	.check_remainder = check_remainder,
	.scan = lines_scan,
	.profile = lines_profile,
};
