/*
 * opening.h
 *	  Open a file and read it up to its first row, settling how it is written.
 */
#ifndef BULKFILL_OPENING_H
#define BULKFILL_OPENING_H

#include "input/chunk/source.h"

/* What all of a load's files share. */
typedef struct InputTools
{
	Names *names;
	Doubts *doubts;
	Recoder *given; /* for the input's stated encoding */
	Recoder *utf8;
	Recoder *database;
	const SourceInfo *first; /* NULL until it has been opened */
} InputTools;

/*
 * Open the source's file, fill in how it is written, and leave open->stream at
 * its first row.  Setting *abandoned ends a wait for a pipe.  Whatever the
 * result, the caller must close what *open holds.
 */
extern bool opening_read(SourceInfo *source, const InputTools *tools,
						 const atomic_bool *abandoned, OpenFile *open,
						 LoadError *err);

#endif
