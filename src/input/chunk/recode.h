/*
 * recode.h
 *	  Convert text to the database's encoding, or verify it, as COPY would.
 */
#ifndef BULKFILL_RECODE_H
#define BULKFILL_RECODE_H

#include "input/chunk/readeroptions.h"
#include "input/lex/syntax.h"

/*
 * Is each character of this encoding one byte?  The name must be the server's
 * canonical one.  SQL_ASCII counts as single-byte.
 */
extern bool encoding_is_single_byte(const char *encoding);

/* Converts or verifies one encoding of input.  All threads may share it. */
typedef struct Recoder Recoder;

/* Make and free a recoder.  It borrows the options and the encoding's name. */
extern Recoder *recoder_create(const ReaderOptions *options,
							   const char *encoding);
extern void recoder_free(Recoder *recoder);

/* Does it change the text?  If not, valid input is right as it stands. */
extern bool recoder_converts(const Recoder *recoder);

/*
 * Say which bytes start a character whose second byte may look like ASCII.
 * The lexer needs that to find rows before they are converted.
 */
extern LeadBytes recoder_leads(const Recoder *recoder);

/*
 * Verify the bytes, and append them to out in the database's encoding.  If the
 * recoder does not convert, out may be NULL.  The result must agree with the
 * server's CopyConvertBuf().
 */
extern ConvertResult recoder_run(Recoder *recoder, const char *bytes,
								 size_t len, Buffer *out, LoadError *err);

/*
 * Append a harmless stand-in for invalid text, of the same length: ASCII
 * characters stay, and NULs and all other bytes become "?".
 */
extern void recoder_blank_out(const Recoder *recoder, const char *bytes,
							  size_t len, Buffer *out);

#endif
