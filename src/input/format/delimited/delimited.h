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

/* What the search for row ends carries from one slice to the next. */
typedef struct DelimitedFraming
{
	Lexer lexer;

	/* What the bytes since the last cut hold. */
	bool has_data; /* more than delimiters and line ends */
	bool has_delimiter;

	bool ended; /* at the end-of-data marker */
	bool data_follows_end;
} DelimitedFraming;

/*
 * Set the source's syntax and line ends from its first row, read its header if
 * it has one, and gather clues.  Leaves the stream at the first row of data.
 */
extern bool delimited_read_preamble(SourceInfo *source, OpenFile *open,
									LoadError *err);

/* Do the part of finding a slice's row ends that needs no earlier slice. */
extern Survey delimited_survey(const SourceInfo *source, const char *data,
							   size_t len);

/*
 * Find where the slice's last whole row ends.  Slices must come in order.
 * Rows must end where the server's CopyReadLineText() ends them.
 */
extern SliceEnds delimited_find_row_ends(const SourceInfo *source,
										 void *framing, const Slice *slice);

/*
 * Fail if the unfinished row is already too long.  Also note a doubt if blank
 * rows, or data after the end marker, are being dropped.
 */
extern bool delimited_check_remainder(const SourceInfo *source,
									  const void *framing, Remainder remainder,
									  LoadError *err);

/* Append COPY's options for the dialect, or return false if it has none. */
extern bool delimited_write_copy_options(const Source *source, Buffer *sql);

/* Append a row as it was written, for COPY to read, and end it with an LF. */
extern void delimited_write_copy_row(const RowBatch *batch, const Row *row,
									 Buffer *out);

#endif
