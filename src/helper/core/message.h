/*
 * message.h
 *	  Read and write the words, strings and values that protocol.h describes.
 */
#ifndef BULKFILL_HELPER_MESSAGE_H
#define BULKFILL_HELPER_MESSAGE_H

#include "access/htup.h"
#include "lib/stringinfo.h"
#include "libpq/pqformat.h"

#include "base/protocol.h"

#define RANGE_MAX_BYTES ((size_t) RANGE_MAX_PAGES * BLCKSZ)

/*
 * Append a word.  Start "out" with pq_begintypsend, and make a bytea of it
 * with pq_endtypsend.
 */
extern void message_put_word(StringInfo out, int32 word);

/* Append a string: its length, and then its bytes. */
extern void message_put_string(StringInfo out, const char *bytes, size_t len);

/* Append a C string, with its NUL, as a string. */
extern void message_put_name(StringInfo out, const char *name);

/* Append a datum's bytes, detoasted, as a string; or WIRE_NULL for a null. */
extern void message_put_datum(StringInfo out, Datum datum, bool isnull,
							  int typlen, bool byval);

/* Start reading a bytea.  The result borrows its bytes. */
extern StringInfoData message_open(const bytea *bytes);

/*
 * Unpack one zstd frame, of no more bytes than a range has, into aligned
 * memory. "what" names the contents, for the error if the frame is bad.
 */
extern StringInfoData message_decompress(const bytea *frame, const char *what);

/*
 * Tell malloc, once per session, to keep a few ranges' worth of freed memory.
 */
extern void message_keep_freed_memory(void);

/* Read a word, or raise an error if the message has ended. */
extern int32 message_get_word(StringInfo in);

/* Read a string in place.  For a null, return NULL with *len WIRE_NULL. */
extern const char *message_get_string(StringInfo in, int32 *len);

/* Read a name in place. */
extern const char *message_get_name(StringInfo in);

/*
 * Read a string that is a client's tuple, with natts attributes, into aligned
 * memory of the current context.  A malformed header is an error.
 */
extern HeapTuple message_get_tuple(StringInfo in, int natts);

/*
 * Read a leaf's number and then a tuple, as a load with siblings has them.  It
 * is an error unless the number is below nleaves.
 */
extern HeapTuple message_get_routed_tuple(StringInfo in, int natts, int nleaves,
										  int *leaf);

/* Start a section.  Returns its place, which message_end_section needs. */
extern int message_begin_section(StringInfo out, SectionTag tag);

/* Fill in the length of the section that was started at "place". */
extern void message_end_section(StringInfo out, int place);

/* Read the next section's fields, and return its tag. */
extern int32 message_get_section(StringInfo in, StringInfo fields);

/*
 * Answer one request after another, until none is left.  Each must be read
 * whole before anything can fail for it, and answered with one value.
 */
typedef void (*Answerer)(StringInfo in, StringInfo out, void *arg);

/*
 * Run the answerer.  An error that the data may be to blame for becomes its
 * request's answer; with keep_going, the answerer is then run on the rest.
 */
extern bytea *message_answer(const bytea *requests, bool keep_going,
							 Answerer answerer, void *arg);

/* Send the client an INFO message, with one of protocol.h's SQLSTATEs. */
extern void message_inform(const char *sqlstate, const char *text);

#endif
