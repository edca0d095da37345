/*
 * detect.h
 *	  Work out, from the start of a file, what the options left open.
 */
#ifndef BULKFILL_DETECT_H
#define BULKFILL_DETECT_H

#include "input/detect/layout.h"

/* Set the source's format if the stream starts with some format's signature. */
extern bool detect_signature(SourceInfo *source, Stream *stream,
							 LoadError *err);

/*
 * Fill in the dialect of text that has no signature, from a sample of its
 * start.  Nothing is taken from the stream.
 */
extern bool detect_dialect(SourceInfo *source, Stream *stream,
						   Detection *detection, LoadError *err);

/* Append what was found, in words, or nothing for plain CSV. */
extern void detect_describe(const SourceInfo *source,
							const Detection *detection, Buffer *out);

#endif
