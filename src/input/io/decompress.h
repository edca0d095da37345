/*
 * decompress.h
 *	  Filters for zstd and gzip.
 */
#ifndef BULKFILL_DECOMPRESS_H
#define BULKFILL_DECOMPRESS_H

#include "input/io/stream.h"

/* Put a filter on *stream if it starts with either's magic bytes. */
extern bool decompress_if_needed(Stream **stream, LoadError *err);

#endif
