/*
 * sample.h
 *	  Outline a file's first rows, as they would be under one delimiter.
 */
#ifndef BULKFILL_SAMPLE_H
#define BULKFILL_SAMPLE_H

#include "input/names.h"
#include "input/stream.h"

#define SAMPLE_ROWS 40

typedef struct SampleRow
{
	int line; /* where it starts, from 0 */
	int nfields;
	int nfilled; /* fields that are not empty */
	int nnamed;	 /* fields that name a column */
	bool last_empty;
} SampleRow;

/* Empty lines, and rows of delimiters alone, are left out. */
typedef struct Sample
{
	char delimiter;
	int nrows;
	SampleRow rows[SAMPLE_ROWS];
} Sample;

/* The length of the first line with its LF, CRLF or CR; 0 if it has no end. */
extern size_t sample_line_length(View text);

/*
 * quote may be NUL.  Unless the text is the whole file, its last row is cut
 * off.
 */
extern void sample_outline(Sample *sample, View text, bool whole,
						   char delimiter, char quote, const Names *names);

#endif
