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

/* Those that are detected, in the order in which they are tried. */
#define SAMPLE_DELIMITERS ",;\t|"
#define NUM_DELIMITERS ((int) sizeof(SAMPLE_DELIMITERS) - 1)

static inline bool
sample_is_delimiter(char c)
{
	return memchr(SAMPLE_DELIMITERS, c, NUM_DELIMITERS) != NULL;
}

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

/* Empty lines, and rows of delimiters alone, are left out. */
typedef struct Sample
{
	char delimiter;
	int nrows;
	SampleRow rows[SAMPLE_ROWS];
} Sample;

/*
 * quote may be NUL.  Unless the text is the whole file, its last row is cut
 * off.
 */
extern void sample_outline(Sample *sample, View text, bool whole,
						   char delimiter, char quote,
						   const SourceInfo *source);

/* Have most rows from "first" on nfields, and with "trailing" an empty one
 * more? */
extern bool sample_fits(const Sample *sample, int first, int nfields,
						bool trailing);

#endif
