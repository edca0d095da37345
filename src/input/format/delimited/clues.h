/*
 * clues.h
 *	  Study a file's first rows, for the hints that its errors may need.
 */
#ifndef BULKFILL_CLUES_H
#define BULKFILL_CLUES_H

#include "input/chunk/source.h"
#include "input/columns/names.h"
#include "input/io/stream.h"

/* Is this how some program writes a null? */
extern bool clues_is_null_word(const char *value, size_t len);

/* Fill in the source's clues, from the text that follows any header. */
extern void clues_gather(SourceInfo *source, const Names *names, View text,
						 bool whole);

#endif
