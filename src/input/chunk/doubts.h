/*
 * doubts.h
 *	  Warn, once in a load, of each way in which its input may be misread.
 */
#ifndef BULKFILL_DOUBTS_H
#define BULKFILL_DOUBTS_H

#include "input/chunk/source.h"

/*
 * A reading of the input that is likely right, but may not be what the user
 * meant.  It does not stop the load.  Each has a warning in doubts.c.
 */
typedef enum Doubt
{
	DOUBT_EMPTY_TEXT, /* null in CSV, but not in COPY text */
	DOUBT_BACKSLASH,
	DOUBT_QUOTES,
	DOUBT_CENTURY,
	DOUBT_BLANK_ROWS, /* dropped at the file's end */
	DOUBT_END_MARKER, /* with data after it */
	DOUBT_MEMBER_ORDER,
	DOUBT_CSV_OPTIONS,
	DOUBT_VALUES_IN_PATH,
	DOUBT_HEADER_OF_VALUES,
	DOUBT_WHOLE_LINES,
	NUM_DOUBTS
} Doubt;

/* Make and free the record of doubts, which all of a load's files share. */
extern Doubts *doubts_create(void);
extern void doubts_free(Doubts *doubts);

/* Would this be the first place in the input that raises the doubt, so far? */
extern bool doubt_is_new(const SourceInfo *source, Doubt doubt, uint64_t line);

/*
 * Record that a line raises a doubt; only the earliest place is kept.  Any
 * thread may call this, and lines may come in any order.
 */
extern void doubt_note(const SourceInfo *source, Doubt doubt, uint64_t line);

/* Warn of each doubt, at its first place.  The sources are by their index. */
extern void doubts_report(const Doubts *doubts, SourceInfo *const *sources,
						  int nsources);

#endif
