/*
 * lines.h
 *	  Turn a chunk of JSON Lines into rows of fields.
 */
#ifndef BULKFILL_LINES_H
#define BULKFILL_LINES_H

#include "input/chunk/chunk.h"
#include "input/format/jsonl/keycache.h"

/* These are the format's operations; see format.h. */
extern bool lines_scan(Chunk *chunk, LoadError *err);
extern void lines_profile(const Chunk *chunk, Profile *profile);

/* Scan a chunk, and leave the keys that it has in the cache. */
extern bool lines_collect_keys(Chunk *chunk, KeyCache *keys, LoadError *err);

#endif
