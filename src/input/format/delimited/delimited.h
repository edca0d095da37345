/*
 * delimited.h
 *	  CSV and COPY text, which differ only in how a field hides its delimiters.
 */
#ifndef BULKFILL_DELIMITED_H
#define BULKFILL_DELIMITED_H

#include "input/chunk/source.h"

extern const Format csv_format;
extern const Format text_format;

/* The rest are their operations, for this folder; see format.h. */

/* What one slice leaves for the next. */
typedef struct DelimitedFraming
{
	Lexer lexer;

	/* What the bytes since the last cut hold. */
	bool has_data; /* more than delimiters and line ends */
	bool has_delimiter;

	bool ended; /* at the end-of-data marker */
	bool data_follows_end;
} DelimitedFraming;

extern bool delimited_read_preamble(SourceInfo *source, OpenFile *open,
									LoadError *err);

extern Survey delimited_survey(const SourceInfo *source, const char *data,
							   size_t len);
extern SliceEnds delimited_find_row_ends(const SourceInfo *source,
										 void *framing, const Slice *slice);
extern bool delimited_check_remainder(const SourceInfo *source,
									  const void *framing, Remainder remainder,
									  LoadError *err);

extern bool delimited_write_copy_options(const Source *source, Buffer *sql);
extern void delimited_write_copy_row(const RowBatch *batch, const Row *row,
									 Buffer *out);

#endif
