/*
 * protocol.h
 *	  What the client and the extension agree on, beyond the SQL signatures.
 */
#ifndef BULKFILL_PROTOCOL_H
#define BULKFILL_PROTOCOL_H

/* bulkfill.begin refuses a client that speaks another protocol. */
#define BULKFILL_PROTOCOL 1

/* The most pages that one call of bulkfill.write_range takes. */
#define RANGE_MAX_PAGES 128

/*
 * An uncompressed range starts with this many zero bytes.  With the bytea's
 * own four-byte header, they leave the pages eight-byte aligned in the server.
 * A compressed range is one zstd frame of the pages alone.
 */
#define RANGE_PAD_BYTES 4

/*
 * bulkfill.finish announces each phase in an INFO message with this SQLSTATE,
 * whose text is "indexes" or "constraints".
 */
#define PHASE_SQLSTATE "BF001"

/*
 * The other functions exchange byteas made of words and strings.  A word is a
 * 32-bit integer in the byte order that both sides share.  A string is a word
 * with its length, and then its bytes, without padding.
 *
 * In a list of values, each is a string, or one of these words.  An error is
 * followed by a string that holds its SQLSTATE, message, detail and hint, each
 * ending in a NUL.  Its context may follow them in the same way.
 */
#define WIRE_NULL (-1)
#define WIRE_ERROR (-2)

/* When a column's default is evaluated; part of bulkfill.describe's answer. */
typedef enum DefaultKind
{
	DEFAULT_NONE,
	DEFAULT_ONCE,
	DEFAULT_EACH_ROW
} DefaultKind;

#endif
