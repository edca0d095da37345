/*
 * binary.h
 *	  COPY's binary format: its header, its framing and its rows.
 */
#ifndef BULKFILL_BINARY_H
#define BULKFILL_BINARY_H

#include "input/chunk/chunk.h"
#include "input/io/stream.h"

#define BINARY_SIGNATURE "PGCOPY\n\377\r\n\0"
#define BINARY_SIGNATURE_BYTES 11

/* Where one stretch of input has left the framing.  Zeroed at a row's start. */
typedef struct Framer
{
	int32_t nfields_left;
	uint32_t nskip; /* bytes of a field */
	char word[4];	/* a count or a length, of which nword bytes have come */
	uint32_t nword;
	bool in_row;
	bool saw_trailer;
	const char *problem; /* past which there is no framing */
} Framer;

extern bool binary_read_header(Stream *stream, LoadError *err);

/* Here the lines of a RowEnds are rows. */
extern RowEnds binary_find_row_ends(Framer *framer, const char *data,
									size_t len);

/* For a chunk of whole rows. */
extern void binary_scan(Chunk *chunk);

#endif
