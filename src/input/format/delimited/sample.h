/*
 * sample.h
 *	  Outline a file's first rows, as they would be under one delimiter.
 */
#ifndef BULKFILL_SAMPLE_H
#define BULKFILL_SAMPLE_H

#include "input/chunk/source.h"
#include "input/columns/names.h"
#include "input/io/stream.h"

#define SAMPLE_ROWS 40

/* The delimiters that can be detected, in the order in which they are tried. */
#define SAMPLE_DELIMITERS ",;\t|"
#define NUM_DELIMITERS ((int) sizeof(SAMPLE_DELIMITERS) - 1)

/* Is this one of the delimiters that can be detected? */
static inline bool
sample_is_delimiter(char c)
{
	return memchr(SAMPLE_DELIMITERS, c, NUM_DELIMITERS) != NULL;
}

/* What one row's fields look like, by count; their text is not kept. */
typedef struct SampleRow
{
	int line; /* where it starts, from 0 */
	int nfields;
	int nfilled;	/* fields that are not empty */
	int nnamed;		/* fields that name a column */
	int nmisplaced; /* those that name another than their position's */
	int nvalues; /* fields that look like values of a column that is not text */
	bool last_empty;
} SampleRow;

/*
 * An outline of a file's first rows.  Empty lines, and rows of delimiters
 * alone, are left out.
 */
typedef struct Sample
{
	char delimiter;
	int nrows;
	SampleRow rows[SAMPLE_ROWS];
} Sample;

/*
 * Outline up to SAMPLE_ROWS rows of the text, split by this delimiter and
 * quote; the quote may be NUL.  Unless "whole" says that the text reaches the
 * file's end, a last row without a line end may be cut off, and is left out.
 */
extern void sample_outline(Sample *sample, View text, bool whole,
						   char delimiter, char quote,
						   const SourceInfo *source);

/*
 * Do most rows from "first" on have nfields fields?  With "trailing", they
 * must have one more, which is empty.
 */
extern bool sample_fits(const Sample *sample, int first, int nfields,
						bool trailing);

#endif
