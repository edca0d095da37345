/*
 * cutter.h
 *	  Cut one file's slices at row ends.
 *
 * This is the one step that must see the slices in order, so it does as little
 * as it can.  It keeps no bytes, only the count of those after the last cut.
 */
#ifndef BULKFILL_CUTTER_H
#define BULKFILL_CUTTER_H

#include "input/chunk/source.h"

typedef struct Cutter
{
	const SourceInfo *source;
	void *framing; /* the format's */
	bool ended;	   /* no further slice matters */

	/* What has come since the last cut. */
	size_t rest_bytes;
	uint64_t rest_first_line;
	uint64_t rest_nlines;
} Cutter;

/* A chunk: bytes from earlier slices, and then the start of this one. */
typedef struct Cut
{
	size_t earlier_bytes;
	size_t slice_bytes;
	uint64_t first_line;
} Cut;

extern Cutter cutter_make(const SourceInfo *source);
extern void cutter_free(Cutter *cutter);

/* Survey the bytes.  This step need not wait for the slices before. */
extern Slice cutter_survey(const SourceInfo *source, const char *data,
						   size_t len, bool is_last);

/* The chunk is empty if the slice ends no row. */
extern Cut cutter_cut(Cutter *cutter, const Slice *slice);

/* After each cut: is what follows it still on its way to being a row? */
extern bool cutter_check(const Cutter *cutter, bool was_last, LoadError *err);

#endif
