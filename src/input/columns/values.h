/*
 * values.h
 *	  Look over the values of a chunk of detected input, by their columns'
 *types.
 */
#ifndef BULKFILL_VALUES_H
#define BULKFILL_VALUES_H

#include "input/chunk/chunk.h"

extern void values_examine(Chunk *chunk);

#endif
