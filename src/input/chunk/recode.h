/*
 * recode.h
 *	  Convert text to the database's encoding, or verify it, as COPY would.
 */
#ifndef BULKFILL_RECODE_H
#define BULKFILL_RECODE_H

#include "input/chunk/readeroptions.h"
#include "input/lex/syntax.h"

/* By the server's canonical name.  SQL_ASCII is. */
extern bool encoding_is_single_byte(const char *encoding);

/* For one encoding of input.  All threads may share it. */
typedef struct Recoder Recoder;

extern Recoder *recoder_create(const ReaderOptions *options,
							   const char *encoding);
extern void recoder_free(Recoder *recoder);

/* False if valid input is already as the database wants it. */
extern bool recoder_converts(const Recoder *recoder);

/* What a lexer must know to find rows before they are converted. */
extern LeadBytes recoder_leads(const Recoder *recoder);

/* Append the bytes to out, which may be NULL unless the recoder converts. */
extern ConvertResult recoder_run(Recoder *recoder, const char *bytes,
								 size_t len, Buffer *out, LoadError *err);

/*
 * Append invalid bytes with "?" for all that is not ASCII.  The length stays.
 */
extern void recoder_blank_out(const Recoder *recoder, const char *bytes,
							  size_t len, Buffer *out);

#endif
