/*
 * decompress.h
 *	  Filters for compressed input.
 */
#ifndef BULKFILL_DECOMPRESS_H
#define BULKFILL_DECOMPRESS_H

#include "input/io/stream.h"

/* Put a filter on *stream if it is in gzip, zstd, xz, bzip2 or lz4. */
extern bool decompress_if_needed(Stream **stream, LoadError *err);

#endif
