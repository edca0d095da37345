/*
 * scanner.h
 *	  Turn a chunk of CSV or text into rows of fields.
 */
#ifndef BULKFILL_SCANNER_H
#define BULKFILL_SCANNER_H

#include "input/chunk/chunk.h"

/*
 * Convert the chunk's text, and find its rows and their fields.  Bad rows are
 * results; this fails only if the server cannot be asked, or the converted
 * text is too long.
 */
extern bool scanner_scan(Chunk *chunk, LoadError *err);

/*
 * Scan a chunk that holds only a header, without its line end, and leave its
 * fields in the chunk's index.  If "names" is false, it is only checked as
 * COPY checks a header that it skips.
 */
extern bool scanner_scan_header(Chunk *chunk, bool names, LoadError *err);

#endif
