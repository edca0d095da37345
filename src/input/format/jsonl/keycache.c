/*
 * keycache.c
 *	  Find the field that a JSON key is for, and remember it within a chunk.
 */
#include "input/format/jsonl/keycache.h"

#include "input/chunk/hints.h"
#include "input/columns/labels.h"
#include "input/values/jsonvalue.h"

/* More than a table has columns.  Keys past these take the last one's place. */
#define MAX_KNOWN_KEYS 2048

/* Find the column that a key's text names. */
static NameMatch
match_name(const SourceInfo *source, View name)
{
	int column;

	if (!source->options->creates)
		return names_find(source->names, name.data, name.len);
	column = labels_find(source->options, name, 0);
	return (NameMatch){column >= 0 ? FIT_EXACT : FIT_NONE, column, -1};
}

const KnownKey *
keycache_search(KeyCache *cache, JsonValue key, LoadError *err)
{
	const SourceInfo *source = cache->source;
	KnownKey found = {key.text, -1, {FIT_NONE, -1, -1}};
	Buffer *name = &cache->unescaped;
	ConvertResult result;

	for (cache->next = 0; cache->next < cache->known.count;)
	{
		const KnownKey *known = &cache->known.items[cache->next++];

		if (known->text.len == key.text.len &&
			view_starts_with(known->text, key.text.data, key.text.len))
			return known;
	}

	name->len = 0;
	if ((result = jsonvalue_write_string(source, key, name, err)) ==
		CONVERT_FAILED)
		return NULL;
	if (result == CONVERT_OK)
		found.match = match_name(source, (View){name->data, name->len});
	if (found.match.column >= 0 && found.match.rival < 0)
		found.field = source->public.field_of_column[found.match.column];

	cache->known.count -= cache->known.count == MAX_KNOWN_KEYS;
	vector_push(&cache->known, found);
	cache->next = cache->known.count;
	return &cache->known.items[cache->known.count - 1];
}

/* Say what to do about a key that names no column. */
static void
hint_on_unknown_key(const SourceInfo *source, LoadError *err)
{
	const ReaderOptions *options = source->options;

	error_hint(err, "If it is not wanted, give --ignore-extra-columns.");
	if (source->json_may_be_text && source->public.nfields == 1)
		error_hint(
			err,
			"If it is not wanted, give --ignore-extra-columns; if the file is COPY text, give --format=text.");
	for (int i = 0; options->listed == NULL && i < options->ncolumns; i++)
		if (column_takes_field(&options->columns[i]) &&
			type_is_json(options->columns[i].type))
			error_hint(
				err,
				"If it is not wanted, give --ignore-extra-columns; to store whole lines, give %s.",
				hint_column_list(source, "--columns", &i, 1).text);
}

void
keycache_explain(const KeyCache *cache, const KnownKey *key, LoadError *err)
{
	const ReaderOptions *options = cache->source->options;
	View name = {key->text.data + 1, key->text.len - 2};
	Excerpt shown = error_excerpt(name.data, name.len);
	int near = names_find_near(cache->source->names, name.data, name.len);

	if (options->creates)
		labels_report_new(name, err);
	else if (key->match.rival >= 0)
	{
		error_set(err, "cannot tell which column key \"%s\" names", shown.text);
		error_detail(err, "It fits both \"%s\" and \"%s\".",
					 options->columns[key->match.column].name,
					 options->columns[key->match.rival].name);
	}
	else if (key->match.column >= 0 && options->listed == NULL)
	{
		error_set(err, "key \"%s\" is not among the columns that are merged",
				  shown.text);
		error_detail(err, "Those are the ones that the first lines name.");
		error_hint(err, "List them all with --columns.");
	}
	else
	{
		error_set(err, "key \"%s\" names no column that can be loaded",
				  shown.text);
		if (near >= 0 && near != key->match.column)
			error_detail(err, "Perhaps \"%s\" was meant.",
						 options->columns[near].name);
		hint_on_unknown_key(cache->source, err);
	}
	error_sqlstate(err, SQLSTATE_BAD_COPY_FORMAT);
}

void
keycache_free(KeyCache *cache)
{
	vector_free(&cache->known);
	buffer_free(&cache->unescaped);
}
