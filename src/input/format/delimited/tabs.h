/*
 * tabs.h
 *	  Tell COPY text from tab-separated CSV, or say that it cannot be told.
 */
#ifndef BULKFILL_TABS_H
#define BULKFILL_TABS_H

#include "input/chunk/source.h"
#include "input/io/stream.h"

/*
 * Choose between CSV and COPY text, from the options, the file's name and the
 * text at its start.  "whole" says that the text is all of the file.
 */
extern FormatId tabs_choose_format(const SourceInfo *source, View text,
								   bool whole);

/* Has the text a backslash that no writer of COPY text would have put there? */
extern bool tabs_has_raw_backslash(View text, char delimiter);

/*
 * Say how sure the choice of format is, once the header has been read.  "raw"
 * is what tabs_has_raw_backslash said of the file's start.
 */
extern TabEvidence tabs_weigh_evidence(const SourceInfo *source, bool raw);

/* A field with quotes or backslashes, as written, in input without --format. */
typedef struct MarkedField
{
	View raw;
	uint64_t line;
	bool quoted;
	const InputColumn *column; /* NULL if it is not stored */
	bool alone;				   /* on its line */
} MarkedField;

/*
 * Check a field against the format that was chosen.  Returns false if it shows
 * that the choice may be wrong.  A lesser doubt is noted for a warning.
 */
extern bool tabs_check_field(const SourceInfo *source, const MarkedField *field,
							 LoadError *err);

#endif
