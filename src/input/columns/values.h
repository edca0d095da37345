/*
 * values.h
 *	  Look over the values of scanned text, by their columns' types.
 */
#ifndef BULKFILL_VALUES_H
#define BULKFILL_VALUES_H

#include "input/chunk/chunk.h"

/*
 * Apply --as to a scanned chunk, and check the types that --create has guessed.
 * Unless it is to be read as COPY would, also drop zero fractions from its
 * integers, note empty fields that may be misread, and examine its dates.
 * Fails only if the server cannot be asked.
 */
extern bool values_examine(Chunk *chunk, LoadError *err);

#endif
