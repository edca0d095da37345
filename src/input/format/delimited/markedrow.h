/*
 * markedrow.h
 *	  Read the fields of a row that needs a closer look than the lexer's.
 */
#ifndef BULKFILL_MARKEDROW_H
#define BULKFILL_MARKEDROW_H

#include "input/chunk/chunk.h"

typedef enum RowVerdict
{
	VERDICT_GOOD,
	VERDICT_BAD,	 /* --max-errors may excuse it */
	VERDICT_MISREAD, /* the file is not as we take it; nothing excuses that */
	VERDICT_UNCONVERTED /* the server could not be asked */
} RowVerdict;

typedef enum FieldChoice
{
	FIELDS_MARKED, /* only those with marks need a look; see
					  markedrow_only_marks_matter */
	FIELDS_ALL,
	FIELDS_HEADER
} FieldChoice;

/*
 * Unquote a row's fields in place of the lexer's, and find the nulls.  For a
 * header, no options that concern columns apply.  The line is as a Row has it.
 */
extern RowVerdict markedrow_read(Chunk *chunk, Field *fields, uint32_t nfields,
								 uint32_t line, FieldChoice mode,
								 LoadError *err);

/* For a CR or LF that is neither quoted nor escaped, and ends no row. */
extern RowVerdict markedrow_report_line_end(const SourceInfo *source,
											char line_end, LoadError *err);

/* Is the lexer's reading of a row without marks final? */
extern bool markedrow_only_marks_matter(const SourceInfo *source,
										bool *empty_is_null);

#endif
