/*
 * scanner.h
 *	  Turn a chunk of CSV or text into rows of fields.
 */
#ifndef BULKFILL_SCANNER_H
#define BULKFILL_SCANNER_H

#include "input/chunk/chunk.h"

/* Bad rows are results; this fails only if the server cannot be asked. */
extern bool scanner_scan(Chunk *chunk, LoadError *err);

/*
 * For a chunk that holds one row, without its line end.  Its fields come first
 * in the chunk's index.  If names is false, it is only checked as COPY checks a
 * header that it skips.
 */
extern bool scanner_scan_header(Chunk *chunk, bool names, LoadError *err);

#endif
