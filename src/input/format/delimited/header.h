/*
 * header.h
 *	  Read a file's header: skip it, match it, or let it choose the columns.
 */
#ifndef BULKFILL_HEADER_H
#define BULKFILL_HEADER_H

#include "input/chunk/source.h"
#include "input/io/stream.h"

/*
 * Check the header against the table and, where it chooses the columns, map
 * the source's fields by its names.  The row is as the file has it, without
 * its line end.
 */
extern bool header_read(SourceInfo *source, OpenFile *open, View row,
						LoadError *err);

#endif
