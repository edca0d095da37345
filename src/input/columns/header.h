/*
 * header.h
 *	  Use a file's header: skip it, match it, or let it choose the columns.
 */
#ifndef BULKFILL_HEADER_H
#define BULKFILL_HEADER_H

#include "input/chunk/source.h"
#include "input/io/stream.h"

/*
 * Check a header's names against the table and, where they choose the columns,
 * map the source's fields by them.  The names are in the database's encoding.
 */
extern bool header_apply(SourceInfo *source, OpenFile *open, const View *names,
						 int nfields, LoadError *err);

#endif
