/*
 * output.h
 *	  Write rows of text fields to standard output in one of COPY's formats.
 */
#ifndef BULKFILL_OUTPUT_H
#define BULKFILL_OUTPUT_H

#include <stdint.h>

#include "base/memory.h"

typedef enum OutputFormat
{
	OUTPUT_CSV,
	OUTPUT_TEXT,
	OUTPUT_BINARY
} OutputFormat;

typedef struct Output
{
	OutputFormat format;
	int nfields; /* in each row */
	Buffer field;
	Buffer rows;
	int fields_done;
} Output;

extern void output_begin(Output *out);
extern void output_finish(Output *out);

/* These add to the current field: no control characters or backslashes. */
extern void output_bytes(Output *out, const char *bytes, size_t len);
extern void output_string(Output *out, const char *string);
extern void output_digits(Output *out, uint64_t value, int min_digits);

/* The last field ends the row too. */
extern void output_end_field(Output *out);

#endif
