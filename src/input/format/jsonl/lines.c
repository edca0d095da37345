/*
 * lines.c
 *	  Turn a chunk of JSON Lines into rows of fields.
 *
 * A field is what the server's jsonb_populate_record() would hand to the type's
 * input function.  For most values those are the very bytes in the line.
 */
#include "input/format/jsonl/lines.h"

#include "base/jsontext.h"
#include "input/columns/values.h"
#include "input/values/jsonvalue.h"
#include "input/values/profile.h"

/* How much of a line a message shows, from where its syntax goes wrong. */
#define SHOWN_BYTES 24

/* The state of one chunk's scan. */
typedef struct Scan
{
	Chunk *chunk;
	const SourceInfo *source;
	KeyCache *keys;
	Field *absent; /* by field: what it is if its key is missing */
	uint8_t *fits; /* by field: the NameFit of the row's key for it */

	/*
	 * The values that had to be rewritten.  They will follow the chunk's text.
	 */
	Buffer made;
} Scan;

/* Has a line backslashes, in a file that may be COPY text? */
static bool
may_be_escaped(const Chunk *chunk, const Row *row)
{
	return chunk->source->json_may_be_text &&
		   memchr(chunk_data(chunk) + row->offset, '\\', row->len) != NULL;
}

/* Report the fault at which a line's cursor has stopped. */
static void
report_syntax(const Chunk *chunk, const Row *row, const JsonCursor *cursor,
			  LoadError *err)
{
	const char *start = chunk_data(chunk) + row->offset;
	size_t left = (size_t) (cursor->end - cursor->next);

	if (cursor->fault == JSON_TOO_DEEP)
	{
		error_set(err, "JSON is nested more than %d deep", JSON_MAX_DEPTH);
		error_sqlstate(err, SQLSTATE_LIMIT_EXCEEDED);
		return;
	}
	error_set(err, "invalid JSON");
	error_sqlstate(err, SQLSTATE_INVALID_TEXT);
	if (left > 0)
		error_detail(
			err, "It goes wrong at byte %td of the line: %s",
			cursor->next - start + 1,
			error_excerpt(cursor->next, left < SHOWN_BYTES ? left : SHOWN_BYTES)
				.text);
	else
		error_detail(err, "The line ends before its value does.");
	if (may_be_escaped(chunk, row))
		error_hint(err, "If the file is COPY text, give --format=text.");
}

/*
 * Could a good line that is stored whole be COPY text of other JSON?  That
 * doubles each backslash, so a single one rules it out.  If it could, say so in
 * err.
 */
static bool
is_ambiguous(const Chunk *chunk, const Row *row, LoadError *err)
{
	const char *next = chunk_data(chunk) + row->offset;
	const char *end = next + row->len;

	if (!chunk->source->takes_whole_lines || !may_be_escaped(chunk, row))
		return false;
	for (; (next = memchr(next, '\\', (size_t) (end - next))) != NULL;
		 next += 2)
		if (next[1] != '\\')
			return false;
	error_set(err, "cannot tell whether the line's backslashes are doubled");
	error_hint(
		err,
		"If the file is COPY text, give --format=text; if it is JSON Lines, give --format=jsonl.");
	return true;
}

/*
 * Does a bad first line show that the file is one document, an array or a value
 * of many lines?  If so, say that in err instead.
 */
static bool
blame_document(const Chunk *chunk, const Row *row, LoadError *err)
{
	View line = view_trim((View){chunk_data(chunk) + row->offset, row->len});
	bool is_array = line.data[0] == '[';

	if (chunk->public.first_line + row->line != chunk->source->first_line ||
		strcmp(err->sqlstate, SQLSTATE_LIMIT_EXCEEDED) == 0 ||
		(strcmp(err->sqlstate, SQLSTATE_INVALID_TEXT) == 0 &&
		 may_be_escaped(chunk, row)) ||
		(!is_array && !bytes_equal(line.data, line.len, "{")))
		return false;
	error_set_malformed(err, "the file is %s, and not JSON Lines",
						is_array ? "a JSON array" : "JSON that spans lines");
	error_hint(err,
			   "Write each row as an object on one line, as jq -c '%s' does.",
			   is_array ? ".[]" : ".");
	return true;
}

/* Make the field for a key's value. */
static inline ConvertResult
convert_value(Scan *scan, const InputColumn *column, JsonValue value,
			  Field *field, LoadError *err)
{
	char kind = value.text.data[0];
	size_t start = scan->made.len;
	ConvertResult result;

	if (kind == 'n')
	{
		field->len = FIELD_NULL;
		return CONVERT_OK;
	}
	if (column->is_guessed && !typing_of_json(value, TYPE_BIT(column->type)))
	{
		typing_report_misfit(column->type, err);
		return CONVERT_INVALID;
	}

	if (kind == '[' && column->type == TYPE_ARRAY)
		result = jsonvalue_write_array(scan->source, value, column->element,
									   &scan->made, err);
	else if (value.has_escapes && !type_is_json(column->type))
		result = jsonvalue_write_string(scan->source, value, &scan->made, err);
	else
	{
		View text = kind == '"' && !type_is_json(column->type)
						? json_string_body(value)
						: value.text;

		*field = (Field){(uint32_t) (text.data - chunk_data(scan->chunk)),
						 (int32_t) text.len};
		return CONVERT_OK;
	}
	*field = (Field){(uint32_t) (scan->chunk->len + start),
					 (int32_t) (scan->made.len - start)};
	if (result != CONVERT_OK ||
		scan->chunk->len + scan->made.len <= CHUNK_MAX_BYTES)
		return result;
	scan->made.len = start;
	error_set(err, "value is too long");
	error_sqlstate(err, SQLSTATE_LIMIT_EXCEEDED);
	return CONVERT_INVALID;
}

/* May a key that has no field be passed over? */
static bool
is_ignored(const Scan *scan, const KnownKey *key)
{
	return scan->source->public.dialect.ignore_extra_columns &&
		   key->match.rival < 0 &&
		   (key->match.column < 0 || scan->source->options->listed != NULL);
}

/*
 * Give a member's value to the field for its key.  If two keys name one column,
 * the better fit wins only where extra ones may be ignored.
 */
static inline ConvertResult
take_member(Scan *scan, JsonValue name, JsonValue value, Field *fields,
			LoadError *err)
{
	const KnownKey *key = keycache_find(scan->keys, name, err);
	const InputColumn *column;
	ConvertResult result = CONVERT_INVALID;
	NameFit earlier;

	if (key == NULL)
		return CONVERT_FAILED;
	if (key->field < 0 && is_ignored(scan, key))
		return CONVERT_OK;
	if (key->field < 0)
	{
		keycache_explain(scan->keys, key, err);
		return CONVERT_INVALID;
	}

	column = source_field_column(scan->source, key->field);
	earlier = scan->fits[key->field];
	if (earlier != FIT_NONE &&
		(earlier == key->match.fit ||
		 !scan->source->public.dialect.ignore_extra_columns))
		error_set_malformed(err, "two keys name the same column");
	else if (earlier > key->match.fit)
		return CONVERT_OK;
	else
	{
		scan->fits[key->field] = (uint8_t) key->match.fit;
		result = convert_value(scan, column, value, &fields[key->field], err);
	}
	if (result == CONVERT_INVALID)
	{
		error_column(err, column->name);
		error_value(err, value.text.data, value.text.len);
	}
	return result;
}

/* Find the fields of one line, which is not blank. */
static ConvertResult
read_line(Scan *scan, const Row *row, Field *fields, LoadError *err)
{
	const SourceInfo *source = scan->source;
	size_t nfields = (size_t) source->public.nfields;
	JsonCursor cursor =
		json_cursor((View){chunk_data(scan->chunk) + row->offset, row->len});
	bool is_object = *json_skip_space(cursor.next, cursor.end) == '{';
	ConvertResult result = CONVERT_OK;
	JsonValue key;
	JsonValue value;

	if (source->takes_whole_lines || !is_object)
	{
		fields[0] = (Field){row->offset, (int32_t) row->len};
		(void) json_read_value(&cursor, &value);
	}
	else
	{
		memcpy(fields, scan->absent, nfields * sizeof(Field));
		memset(scan->fits, FIT_NONE, nfields);
		scan->keys->next = 0;
		while (result == CONVERT_OK && json_next_member(&cursor, &key, &value))
			result = take_member(scan, key, value, fields, err);
	}
	if (result != CONVERT_OK)
		return result;
	if (!json_check_end(&cursor))
		report_syntax(scan->chunk, row, &cursor, err);
	else if (!is_object && (!source->takes_whole_lines || nfields == 0))
		error_set_malformed(err, "the line is not a JSON object");
	else
		return CONVERT_OK;
	return CONVERT_INVALID;
}

/* Make a row of each line that is not blank, and reject those that are bad. */
static bool
make_rows(Scan *scan, LoadError *err)
{
	Chunk *chunk = scan->chunk;
	FieldVector *fields = &chunk->index.fields;
	size_t nfields = (size_t) scan->source->public.nfields;
	const char *data = chunk_data(chunk);
	const char *end = data + chunk->len;
	uint32_t next_invalid = 0;
	uint32_t line = 0;

	for (const char *next = data, *stop; next < end; next = stop + 1, line++)
	{
		ConvertResult result = CONVERT_INVALID;
		Row *row;

		stop = memchr(next, '\n', (size_t) (end - next));
		stop = stop != NULL ? stop : end;
		if (json_skip_space(next, stop) == stop)
			continue;
		row = vector_reserve(&chunk->rows, 1);
		chunk->rows.count++;
		*row = (Row){(uint32_t) fields->count, (uint32_t) (next - data),
					 (uint32_t) (stop - next - (stop[-1] == '\r')), line};

		if (!chunk_is_invalid(chunk, row, &next_invalid, err))
			result =
				read_line(scan, row, vector_reserve(fields, nfields + 1), err);
		if (result == CONVERT_FAILED)
			return false;
		if (result != CONVERT_OK)
			chunk_reject(chunk, row, !blame_document(chunk, row, err), err);
		else if (is_ambiguous(chunk, row, err))
			chunk_reject(chunk, row, false, err);
		else
			fields->count += nfields;
	}
	return true;
}

/* Make a chunk's rows, with the values that are rewritten in "made". */
static bool
scan_chunk(Chunk *chunk, KeyCache *keys, Buffer *made, LoadError *err)
{
	const SourceInfo *source = chunk->source;
	int nfields = source->public.nfields;
	Scan scan = {.chunk = chunk,
				 .source = source,
				 .keys = keys,
				 .absent = memory_alloc(nfields + 1, sizeof(Field)),
				 .fits = memory_alloc(nfields + 1, 1)};
	bool ok;

	for (int i = 0; i < nfields; i++)
	{
		const InputColumn *column = source_field_column(source, i);

		scan.absent[i].len =
			column != NULL && column->has_default ? FIELD_DEFAULT : FIELD_NULL;
	}
	vector_recycle(&chunk->index.fields);
	ok = chunk_recode(chunk, err) && make_rows(&scan, err);
	if (ok)
		chunk_restore_invalid(chunk);
	*made = scan.made;
	free(scan.absent);
	free(scan.fits);
	return ok;
}

bool
lines_collect_keys(Chunk *chunk, KeyCache *keys, LoadError *err)
{
	Buffer made;
	bool ok = scan_chunk(chunk, keys, &made, err);

	buffer_free(&made);
	return ok;
}

bool
lines_scan(Chunk *chunk, LoadError *err)
{
	KeyCache keys = {.source = chunk->source};
	Buffer made = {0};
	bool ok = scan_chunk(chunk, &keys, &made, err);

	/* Only now may the text move, since the keys point into it. */
	keycache_free(&keys);
	if (ok && made.len > 0)
	{
		chunk->public.ascii &= kernel_get()->is_ascii(made.data, made.len);
		(void) chunk_add_field(chunk, made.data, made.len);
	}
	buffer_free(&made);
	return ok && values_examine(chunk, err);
}

/* Note one member of a row. */
static void
profile_member(const Chunk *chunk, JsonValue key, JsonValue value,
			   Buffer *unescaped, Profile *profile)
{
	View label = json_string_body(key);
	FoundColumn *column;
	LoadError ignored;

	/* The second reading reports a key that cannot be a name. */
	if (key.has_escapes)
	{
		unescaped->len = 0;
		if (jsonvalue_write_string(chunk->source, key, unescaped, &ignored) !=
			CONVERT_OK)
			return;
		label = (View){unescaped->data, unescaped->len};
	}
	column = profile_find(profile, &chunk->public, label, 0);
	if (column != NULL && value.text.data[0] != 'n')
		profile_declare(column, typing_of_json(value, column->types), 0, 0);
}

void
lines_profile(const Chunk *chunk, Profile *profile)
{
	Buffer unescaped = {0};

	for (size_t i = 0; i < chunk->rows.count && !profile->is_overfull; i++)
	{
		const Row *row = &chunk->rows.items[i];
		JsonCursor cursor =
			json_cursor((View){chunk_data(chunk) + row->offset, row->len});
		JsonValue key;
		JsonValue value;

		while (row->fields != ROW_BAD &&
			   json_next_member(&cursor, &key, &value))
			profile_member(chunk, key, value, &unescaped, profile);
	}
	buffer_free(&unescaped);
}
