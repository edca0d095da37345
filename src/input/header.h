/*
 * header.h
 *	  Read a file's header: skip it, match it, or let it choose the columns.
 */
#ifndef BULKFILL_HEADER_H
#define BULKFILL_HEADER_H

#include "input/names.h"
#include "input/source.h"
#include "input/stream.h"

/* What a header that chooses the columns leaves out, on either side. */
typedef struct Omissions
{
	Buffer text;		/* names them, or is empty */
	bool on_both_sides; /* so a field may have been meant for such a column */
} Omissions;

/* The row is as the file has it, without its line end. */
extern bool header_read(SourceInfo *source, const Names *names, View row,
						bool by_name, Omissions *omissions, LoadError *err);

#endif
