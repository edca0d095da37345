/*
 * header.h
 *	  Read a file's header: skip it, match it, or let it choose the columns.
 */
#ifndef BULKFILL_HEADER_H
#define BULKFILL_HEADER_H

#include "input/chunk/source.h"
#include "input/columns/names.h"
#include "input/io/stream.h"

/* What a header that chooses the columns leaves out, on either side. */
typedef struct Omissions
{
	Buffer text;		/* names them, or is empty */
	bool on_both_sides; /* so a field may have been meant for such a column */
} Omissions;

/* The row is as the file has it, without its line end. */
extern bool header_read(SourceInfo *source, const Names *names, View row,
						bool by_name, Omissions *omissions, LoadError *err);

/*
 * Refuse a later file without a header, if it could be in the order of the
 * first file's as well as in the table's: it may be the rest of that file.
 */
extern bool header_check_absence(const SourceInfo *source,
								 const SourceInfo *first, LoadError *err);

#endif
