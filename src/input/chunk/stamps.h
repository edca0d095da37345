/*
 * stamps.h
 *	  Add to each scanned row the fields that its file does not have.
 */
#ifndef BULKFILL_STAMPS_H
#define BULKFILL_STAMPS_H

#include "input/chunk/chunk.h"

/* Once a source's format is settled, get the values that --set gives it. */
extern bool stamps_evaluate(SourceInfo *source, LoadError *err);

/*
 * Give each good row of a scanned chunk those values, and the stamps that the
 * reader's options ask for.  A row that is too long for them is rejected.
 */
extern void stamps_add(Chunk *chunk);

#endif
