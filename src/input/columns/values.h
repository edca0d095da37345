/*
 * values.h
 *	  Look over the values of detected input, by their columns' types.
 */
#ifndef BULKFILL_VALUES_H
#define BULKFILL_VALUES_H

#include "input/chunk/chunk.h"

/*
 * Drop zero fractions from a scanned chunk's integers, note empty fields that
 * may be misread, and examine its dates.  Does nothing if --format was given.
 */
extern void values_examine(Chunk *chunk);

#endif
