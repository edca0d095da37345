/*
 * layout.h
 *	  Work out the format, delimiter and header from a sample of text.
 */
#ifndef BULKFILL_LAYOUT_H
#define BULKFILL_LAYOUT_H

#include "input/chunk/source.h"
#include "input/format/delimited/sample.h"

/* What detection found, beyond what a Dialect holds. */
typedef struct Detection
{
	int nlines_above; /* to drop before the header, or before the rows */
	int ntitles;
	bool by_name;			/* the header's names choose the columns */
	bool has_raw_backslash; /* see tabs.h */
	bool wants_more;		/* the text holds no whole row */
} Detection;

/*
 * Fill in the source's format, delimiter and header.  The text is in the
 * database's encoding, and "whole" says that it is all of the file.  An error's
 * line counts from the text's start, at 0.
 */
extern bool layout_detect(SourceInfo *source, View text, bool whole,
						  Detection *detection, LoadError *err);

#endif
