/*
 * clues.h
 *	  Study a file's first rows, for the hints that its errors may need.
 */
#ifndef BULKFILL_CLUES_H
#define BULKFILL_CLUES_H

#include "input/chunk/source.h"
#include "input/columns/names.h"
#include "input/io/stream.h"

/*
 * Fill in the source's clues, from the text that follows any header.  "whole"
 * says that the text reaches the end of the file.
 */
extern void clues_gather(SourceInfo *source, View text, bool whole);

#endif
