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

#endif
