/*
 * tabs.h
 *	  Tell COPY text from tab-separated CSV, or say that it cannot be told.
 */
#ifndef BULKFILL_TABS_H
#define BULKFILL_TABS_H

#include "input/chunk/source.h"
#include "input/io/stream.h"

/* From the file's name and its start, which with "whole" is all of it. */
extern FormatId tabs_choose_format(const SourceInfo *source, View text,
								   bool whole);

/* Has the text a backslash that no writer of COPY text would have put there? */
extern bool tabs_has_raw_backslash(View text, char delimiter);

/* Once the header has been read.  "raw" is that of the file's start. */
extern TabEvidence tabs_weigh_evidence(const SourceInfo *source, bool raw);

/* A field of detected input that has quotes or backslashes, as it is written.
 */
typedef struct MarkedField
{
	View raw;
	uint64_t line;
	bool quoted;
	const InputColumn *column; /* NULL if it is not stored */
	bool alone;				   /* on its line */
} MarkedField;

/*
 * Returns false if the field shows that the format that was chosen may be the
 * wrong one.  A lesser doubt is noted for a warning.
 */
extern bool tabs_check_field(const SourceInfo *source, const MarkedField *field,
							 LoadError *err);

#endif
