/*
 * markedrow.h
 *	  Read the fields of a row that needs a closer look than the lexer's.
 */
#ifndef BULKFILL_MARKEDROW_H
#define BULKFILL_MARKEDROW_H

#include "input/chunk/chunk.h"

typedef enum FieldsVerdict
{
	FIELDS_GOOD,
	FIELDS_BAD,		   /* --max-errors may excuse it */
	FIELDS_MISREAD,	   /* the file is not as we take it; nothing excuses that */
	FIELDS_UNCONVERTED /* the server could not be asked */
} FieldsVerdict;

typedef enum FieldsMode
{
	FIELDS_MARKED, /* only those with marks need a look; see fields_are_plain */
	FIELDS_ALL,
	FIELDS_HEADER
} FieldsMode;

/*
 * Unquote a row's fields in place of the lexer's, and find the nulls.  For a
 * header, no options that concern columns apply.  The line is as a Row has it.
 */
extern FieldsVerdict fields_read(Chunk *chunk, Field *fields, uint32_t nfields,
								 uint32_t line, FieldsMode mode,
								 LoadError *err);

/* For a CR or LF that is neither quoted nor escaped, and ends no row. */
extern FieldsVerdict fields_report_line_end(const SourceInfo *source,
											char line_end, LoadError *err);

/* Is the lexer's reading of a row without marks final? */
extern bool fields_are_plain(const SourceInfo *source, bool *empty_is_null);

#endif
