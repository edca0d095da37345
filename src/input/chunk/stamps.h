/*
 * stamps.h
 *	  Add to each scanned row the fields that say where it came from.
 */
#ifndef BULKFILL_STAMPS_H
#define BULKFILL_STAMPS_H

#include "input/chunk/chunk.h"

/*
 * Give each good row of a scanned chunk the stamps that the reader's options
 * ask for, if any.  A row that is too long for them is rejected.
 */
extern void stamps_add(Chunk *chunk);

#endif
