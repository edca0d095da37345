/*
 * jsonl.h
 *	  JSON Lines: one JSON value a line.
 */
#ifndef BULKFILL_JSONL_H
#define BULKFILL_JSONL_H

#include "input/chunk/source.h"

extern const Format jsonl_format;

/* Does a file's name say that it is JSON Lines? */
extern bool jsonl_is_named(const SourceInfo *source);

/*
 * Is a file that starts with this text JSON, by its name or its first line? The
 * source's dialect must have the format that it would be read in otherwise.
 */
extern bool jsonl_is_likely(const SourceInfo *source, View text);

#endif
