/*
 * syntax.h
 *	  The bytes that give CSV or text its structure.
 */
#ifndef BULKFILL_SYNTAX_H
#define BULKFILL_SYNTAX_H

#include <stdbool.h>

/* Which line ends may end a row. */
typedef enum LineEnds
{
	/* As COPY has it, the first row's line end must be that of all. */
	ENDS_STRICT,
	ENDS_STRICT_CRLF,

	ENDS_LF_OR_CRLF,
	ENDS_ANY /* and empty lines are dropped */
} LineEnds;

/* Encodings in which a character's second byte may look like ASCII. */
typedef enum LeadBytes
{
	LEADS_NONE,
	LEADS_HIGH,
	LEADS_SHIFT_JIS /* the high ones, but for half-width katakana */
} LeadBytes;

/* Is c, at a character's start, followed by another byte of that character? */
static inline bool
is_lead_byte(LeadBytes leads, char c)
{
	unsigned char byte = (unsigned char) c;

	return leads != LEADS_NONE && byte >= 0x80 &&
		   !(leads == LEADS_SHIFT_JIS && byte >= 0xA1 && byte <= 0xDF);
}

/* All that the lexer needs to know of how a file is written. */
typedef struct Syntax
{
	char delimiter;
	char quote;		   /* NUL without quoting */
	char escape;	   /* within quotes */
	bool text_escapes; /* a backslash hides the next byte */
	bool mark_backslashes;
	char line_char; /* LF or CR: it cuts chunks, and counts lines */
	LineEnds line_ends;
	LeadBytes leads; /* of the input before it is converted */
} Syntax;

#endif
