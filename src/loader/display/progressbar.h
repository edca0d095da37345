/*
 * progressbar.h
 *	  Word a load's progress, as a bar or as a plain line.
 */
#ifndef BULKFILL_PROGRESSBAR_H
#define BULKFILL_PROGRESSBAR_H

#include <stdint.h>

#include "base/memory.h"

typedef struct ProgressFigures
{
	const char *phase; /* NULL while rows are being loaded */
	double seconds;	   /* in this phase */
	uint64_t rows;
	uint64_t bytes;
	int64_t total_bytes; /* or -1 */
} ProgressFigures;

/*
 * Append the figures as a line of at most width characters, and a NUL.  A width
 * of 0 gives a line of any length, without a bar.
 */
extern void progressbar_describe(const ProgressFigures *figures, int width,
								 Buffer *out);

#endif
