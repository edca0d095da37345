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
 *
 * The bytes are given options.nfiles times, up to three.  Unless the options
 * say "ordered", several threads read them, and the batches are sorted
 * afterwards.
 */
extern char *reading_run(ReaderOptions options, const char *bytes, size_t len);

/* Given as three files, do the bytes read the same in any order as in turn? */
extern bool reading_agrees_unordered(ReaderOptions options, const char *bytes,
									 size_t len);

/* The bytes as one zstd frame, so that they are read as a stream. */
extern Buffer reading_compress(const char *bytes, size_t len);

#endif
