/*
 * broken.h
 *	  Keep a quote that does not close from spoiling the lines after its own.
 *
 * This is for --single-line.  Such a line's quotes are hidden from the lexer
 * while the chunk is scanned.
 */
#ifndef BULKFILL_BROKEN_H
#define BULKFILL_BROKEN_H

#include "input/chunk/chunk.h"

/* It starts zeroed. */
typedef struct BrokenLines
{
	VECTOR(uint32_t) quotes; /* the offsets of those that are hidden */
	size_t next;			 /* the first that may lie ahead */
} BrokenLines;

/* Hide the quotes of the chunk's lines that end within quotes. */
extern void broken_lines_hide(Chunk *chunk, BrokenLines *broken);

/* Is this row such a line?  Rows must be asked about in order. */
extern bool broken_lines_include(BrokenLines *broken, const Row *row);

/* Put the quotes back, and free the list. */
extern void broken_lines_restore(Chunk *chunk, BrokenLines *broken);

#endif
