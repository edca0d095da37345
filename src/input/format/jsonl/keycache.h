/*
 * keycache.h
 *	  Find the field that a JSON key is for, and remember it within a chunk.
 */
#ifndef BULKFILL_KEYCACHE_H
#define BULKFILL_KEYCACHE_H

#include "input/chunk/source.h"
#include "input/columns/names.h"
#include "input/lex/jsonlex.h"

typedef struct KnownKey
{
	View text; /* as it is written, with its quotes */
	int field; /* or -1 */
	NameMatch match;
} KnownKey;

/* Only "source" need be set at first.  The keys' text must stay where it is. */
typedef struct KeyCache
{
	const SourceInfo *source;
	VECTOR(KnownKey) known;
	size_t next; /* the one that is likely to come next */
	Buffer unescaped;
} KeyCache;

/* The slow path of keycache_find. */
extern const KnownKey *keycache_search(KeyCache *cache, JsonValue key,
									   LoadError *err);

/*
 * Look a key up.  The result is valid until the next call.  Returns NULL if the
 * server could not be asked.
 */
static inline const KnownKey *
keycache_find(KeyCache *cache, JsonValue key, LoadError *err)
{
	const KnownKey *likely = cache->next < cache->known.count
								 ? &cache->known.items[cache->next]
								 : NULL;

	if (likely == NULL || likely->text.len != key.text.len ||
		memcmp(likely->text.data, key.text.data, key.text.len) != 0)
		return keycache_search(cache, key, err);
	cache->next++;
	return likely;
}

/* Say why a key that has no field cannot be loaded. */
extern void keycache_explain(const KeyCache *cache, const KnownKey *key,
							 LoadError *err);

extern void keycache_free(KeyCache *cache);

#endif
