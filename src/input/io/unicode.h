/*
 * unicode.h
 *	  Byte-order marks, and a filter from UTF-16, which the server cannot read.
 */
#ifndef BULKFILL_UNICODE_H
#define BULKFILL_UNICODE_H

#include "input/io/stream.h"

/*
 * Drop a byte-order mark, and put a filter on *stream if the mark or *encoding
 * says UTF-16.  Either makes *encoding "UTF8".
 */
extern bool unicode_prepare(Stream **stream, const char **encoding,
							LoadError *err);

#endif
