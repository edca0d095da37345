/*
 * markedrow.h
 *	  Read the fields of a row that needs a closer look than the lexer's.
 *
 * The lexer marks each byte that keeps a field from being used as it stands:
 * quotes, escapes, and line ends that end no row.  Such fields are unquoted
 * here.  The values must agree with the server's CopyReadAttributesCSV() and
 * CopyReadAttributesText().
 */
#ifndef BULKFILL_MARKEDROW_H
#define BULKFILL_MARKEDROW_H

#include "input/chunk/chunk.h"

/* What reading a row has shown, from the best outcome to the worst. */
typedef enum RowVerdict
{
	VERDICT_GOOD,
	VERDICT_BAD,	  /* --max-errors may excuse it */
	VERDICT_MISREAD,  /* the file is not as we take it; nothing excuses that */
	VERDICT_NO_ANSWER /* the server could not be asked */
} RowVerdict;

/*
 * Which fields to read. markedrow_only_marks_matter says whether FIELDS_MARKED
 * is enough.
 */
typedef enum FieldChoice
{
	FIELDS_MARKED, /* only those that have marks */
	FIELDS_ALL,
	FIELDS_HEADER
} FieldChoice;

/*
 * Replace a row's fields, as the lexer found them, with their unquoted values,
 * and find the nulls and defaults.  Returns the worst verdict on any field,
 * with its reason in err.  For a header, no options that concern columns
 * apply.  The line is counted from the chunk's first, as in a Row.
 */
extern RowVerdict markedrow_read(Chunk *chunk, Field *fields, uint32_t nfields,
								 uint32_t line, FieldChoice mode,
								 LoadError *err);

/*
 * Report a CR or LF that is neither quoted nor escaped, and ends no row, as
 * CopyReadLineText() does.  Returns VERDICT_BAD.
 */
extern RowVerdict markedrow_report_line_end(const SourceInfo *source,
											char line_end, LoadError *err);

/*
 * Is the lexer's reading of a field without marks final?  It is not if an
 * option, such as --default, gives plain text a meaning.  Also sets
 * *empty_is_null, which has the lexer itself turn empty fields into nulls.
 */
extern bool markedrow_only_marks_matter(const SourceInfo *source,
										bool *empty_is_null);

#endif
