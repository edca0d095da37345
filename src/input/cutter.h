/*
 * cutter.h
 *	  Cut one file's slices at row ends.
 *
 * This is the one step that must see the slices in order, so it does as little
 * as it can.  It keeps no bytes, only the count of those after the last cut.
 */
#ifndef BULKFILL_CUTTER_H
#define BULKFILL_CUTTER_H

#include "input/format/binary.h"
#include "input/lex/survey.h"

/* The server's limit on a line, and so the most that --max-row-size allows. */
#define ROW_MAX_BYTES ((size_t) 1024 * 1024 * 1024)

typedef struct Cutter
{
	const SourceInfo *source;
	size_t max_row_bytes;
	Lexer lexer;
	Framer framer;
	bool ended; /* no further slice matters */

	/* What has come since the last cut. */
	size_t rest_bytes;
	uint64_t rest_first_line;
	uint64_t rest_nlines;
	bool rest_has_data; /* more than delimiters and line ends */
	bool rest_has_delimiter;
} Cutter;

/* A chunk: bytes from earlier slices, and then the start of this one. */
typedef struct Cut
{
	size_t earlier_bytes;
	size_t slice_bytes;
	uint64_t first_line;
} Cut;

extern Cutter cutter_make(const SourceInfo *source, size_t max_row_bytes);

/* This step need not wait for the slices before. */
extern Survey cutter_survey(const SourceInfo *source, const char *slice,
							size_t len);

/* The chunk is empty if the slice ends no row. */
extern Cut cutter_cut(Cutter *cutter, const char *slice, size_t len,
					  Survey survey, bool is_last);

/* After each cut: is what follows it still on its way to being a row? */
extern bool cutter_check(const Cutter *cutter, bool was_last, LoadError *err);

/* For a row that has passed the limit.  Returns false. */
extern bool cutter_report_long_row(const SourceInfo *source, uint64_t line,
								   size_t limit, bool in_quotes,
								   LoadError *err);

#endif
