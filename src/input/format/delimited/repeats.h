/*
 * repeats.h
 *	  Notice a file's header among its rows, as when files have been joined.
 */
#ifndef BULKFILL_REPEATS_H
#define BULKFILL_REPEATS_H

#include "input/chunk/source.h"
#include "input/io/stream.h"

/* A repeat may start with a byte-order mark, and end in a CR. */
#define REPEAT_EXTRA_BYTES 4

/* Whether a row repeats the header, and if so in which order. */
typedef enum Repeat
{
	REPEAT_NONE,
	REPEAT_SAME,
	REPEAT_REORDERED /* so the rows below it would go to the wrong columns */
} Repeat;

/*
 * Say whether a row, given without its line end, repeats the file's header.
 * If it does, fill in err.
 */
extern Repeat repeats_check_row(const SourceInfo *source, View row,
								LoadError *err);

#endif
