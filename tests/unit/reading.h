/*
 * reading.h
 *	  Run the reader over bytes in memory, and write down all that it gives.
 */
#ifndef BULKFILL_READING_H
#define BULKFILL_READING_H

#include "input/reader.h"

/*
 * For a UTF-8 table (a text, b text, c text), unless the caller changes them.
 */
extern ReaderOptions reading_options(Dialect dialect);

/*
 * A line for each row: "LINE:" and "[text]", "N" or "D" for each field, or "!"
 * and its error.  An error that ends the load is a last line that starts "!!".
 * The caller frees it.
 */
extern char *reading_run(ReaderOptions options, const char *bytes, size_t len);

/* The bytes as one zstd frame, so that they are read as a stream. */
extern Buffer reading_compress(const char *bytes, size_t len);

#endif
