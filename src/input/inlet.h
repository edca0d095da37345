/*
 * inlet.h
 *	  Get at a source's bytes, wherever they are and however they are packed.
 */
#ifndef BULKFILL_INLET_H
#define BULKFILL_INLET_H

#include "input/chunk/source.h"

/*
 * Open the source's file, or member, and decompress it.  If open->walk is set,
 * the source is the member that it is at.  That is also so if the file turns
 * out to be an archive, and open->walk is then set here.  Setting *abandoned
 * ends a wait for a pipe.
 */
extern bool inlet_open(SourceInfo *source, const atomic_bool *abandoned,
					   OpenFile *open, LoadError *err);

/*
 * After the last row, fail unless the input is known to be whole.  This moves
 * open->walk on to its next member, or closes it and makes it NULL.
 */
extern bool inlet_finish(const SourceInfo *source, OpenFile *open,
						 LoadError *err);

#endif
