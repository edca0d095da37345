/*
 * cutter.h
 *	  Cut one file's slices at row ends.
 *
 * This is the one step that must see the slices in order, so it does as little
 * as it can.  It keeps no bytes, only the count of those after the last cut.
 *
 * A "slice" is a run of bytes as it was read, which may start and end in the
 * middle of a row.  A "chunk" is what lies between two cuts: whole rows.
 */
#ifndef BULKFILL_CUTTER_H
#define BULKFILL_CUTTER_H

#include "input/chunk/source.h"

typedef struct Cutter
{
	const SourceInfo *source;
	void *framing; /* the format's state between slices */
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

/* Make a cutter for a source whose format is settled, at its first row. */
extern Cutter cutter_make(const SourceInfo *source);
extern void cutter_free(Cutter *cutter);

/*
 * Make a Slice of these bytes, doing ahead of time what work does not have to
 * wait for the slices before.
 */
extern Slice cutter_survey(const SourceInfo *source, const char *data,
						   size_t len, bool is_last);

/*
 * Cut the next slice at its last row end, and return the chunk that ends there.
 * The chunk is empty if the slice ends no row.
 */
extern Cut cutter_cut(Cutter *cutter, const Slice *slice);

/*
 * After each cut, have the format check that the bytes left over can still
 * become a row.  was_last says that no more will come.
 */
extern bool cutter_check(const Cutter *cutter, bool was_last, LoadError *err);

#endif
