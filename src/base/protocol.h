/*
 * protocol.h
 *	  What the client and the extension agree on, beyond the SQL signatures.
 *
 * A client first calls bulkfill.handshake, whose signature never changes, with
 * the protocols that it speaks.  What it then sends to bulkfill.assess and
 * bulkfill.start, and the description that it gets back, are in sections.
 */
#ifndef BULKFILL_PROTOCOL_H
#define BULKFILL_PROTOCOL_H

/* Version 1.0's: bulkfill.begin and bulkfill.describe, with no handshake. */
#define PROTOCOL_POSITIONAL 1

#define PROTOCOL_SECTIONS 2
#define PROTOCOL_NEWEST PROTOCOL_SECTIONS

/* Both sides must have the same byte order, block size and alignment. */
#define PROTOCOL_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
#define PLATFORM_MISMATCH \
	"the server's block size, alignment or byte order is not the client's"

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
 * If it fails because of a row, it first describes that row in an INFO message
 * with this SQLSTATE, to a client that has sent SECTION_WORK.  The text is
 * words with a space before each.  The first is 2 if the fault is to have the
 * key of another row, and otherwise 1.  Three follow for each column: its
 * attnum in the table; 1 if the fault depends on it, or else 0; and the hash of
 * its value's bytes, without any varlena header, or 0 for a null.  The hash is
 * the one that partitions use.
 */
#define CULPRIT_SQLSTATE "BF002"

/* The extension's phases, as the display and application_name word them. */
#define PHASE_LOAD_WORDS "loading rows"
#define PHASE_INDEXES_WORDS "building indexes"
#define PHASE_CONSTRAINTS_WORDS "checking constraints"

/*
 * The functions exchange byteas made of words and strings.  A word is a
 * 32-bit integer in the byte order that both sides share.  A string is a word
 * with its length, and then its bytes, without padding.
 *
 * In a list of values, each is a string, or one of these words.  An error is
 * followed by a string that holds its SQLSTATE, message, detail and hint, each
 * ending in a NUL.  Its context may follow them in the same way.
 */
#define WIRE_NULL (-1)
#define WIRE_ERROR (-2)

/*
 * bulkfill.insert_rows takes tuples up to its message's end, each a word with
 * its leaf's number and a string.  Their values may be compressed, but none is
 * out of line.  A compressed message is one zstd frame, of no more bytes than a
 * range has.
 */

/*
 * bulkfill.check_rows and bulkfill.screen_rows take tuples in the table's
 * layout, with nulls for its generated columns.  The value that answers a good
 * one holds a word with its leaf's number, and a value for each stored
 * generated column.  bulkfill.screen_rows may answer any tuple with a null or
 * an error, which only means that bulkfill.check_rows must decide.  In a load
 * with siblings, a word with its leaf's number comes before each tuple.
 */

/* The values of --lock; part of SECTION_SHARING. */
typedef enum Locking
{
	LOCKING_AUTO,
	LOCKING_SHARED,
	LOCKING_EXCLUSIVE
} Locking;

/* In SECTION_LOAD, this says that the leader inserts every row. */
#define INSERT_ALL (-1)

/* See SECTION_ROUTES. */
#define STRATEGY_SIBLINGS 's'

/* When a column's default is evaluated; part of SECTION_COLUMN. */
typedef enum DefaultKind
{
	DEFAULT_NONE,
	DEFAULT_ONCE,
	DEFAULT_EACH_ROW
} DefaultKind;

/* Who evaluates a DEFAULT_EACH_ROW; part of SECTION_COLUMN. */
typedef enum Drawer
{
	DRAWER_LEADER,		   /* bulkfill.defaults, in the input's order */
	DRAWER_WRITER_IN_TURN, /* bulkfill.draw_defaults, in that order */
	DRAWER_WRITER,		   /* bulkfill.draw_defaults, in any order */
	DRAWER_CLIENT		   /* it is a random UUID, of version 4 */
} Drawer;

/*
 * A section is a word with its tag, and a string with its fields.  Two rules
 * let the protocol grow without a new number.  A reader ignores what follows
 * the last field that it knows in a section.  And it passes over a section that
 * it does not know if its tag is SECTION_FIRST_OPTIONAL or more; any other is
 * an error.
 *
 * Below, each field is a word unless it says otherwise.  A name is a string
 * that ends in a NUL.  A list is a word with its length, and then its items.
 * "Storage" is six words: attlen, the alignment in bytes, attstorage, the
 * method of compression, and whether the column is NOT NULL and whether it is
 * dropped.
 */
typedef enum SectionTag
{
	/*
	 * A request has these two, in any order, and may have the optional ones.
	 */

	/*
	 * Two lists: the attnums that the input may give, and those that it may
	 * leave to defaults.
	 */
	SECTION_ATTNUMS = 1,

	/*
	 * Whether to truncate, freeze, write no WAL, skip logical decoding, and
	 * store nothing.
	 */
	SECTION_FLAGS = 2,

	/*
	 * Only for a sharded table, and unknown to a library before version 1.2.1.
	 *
	 * Whether the client forwards the rows that belong on other servers: those
	 * of foreign partitions, and all of a table of Citus's.  Then a list of
	 * names, of "siblings": further tables with the same columns, which the
	 * load fills too.
	 */
	SECTION_SHARDS = 3,

	/*
	 * A description has the rest, in this order.  Protocol 1's is the same from
	 * SECTION_ROOT on, with the fields alone: no tags, and no lengths.
	 */

	/*
	 * The token, as a value that is null in a dry run; the table's OID; whether
	 * it has new storage, and whether its rows are frozen; the WAL mode's name.
	 *
	 * From version 1.2 on: how many pages' worth of rows are to go to
	 * bulkfill.insert_rows before any range is written, or INSERT_ALL; a name
	 * with the reason for all these choices; and whether a target needs
	 * bulkfill.claim before its first range.
	 */
	SECTION_LOAD = 101,

	/* The table's number of attributes.  A SECTION_COLUMN follows for each. */
	SECTION_ROOT = 102,

	/*
	 * Storage, the name, the type's OID and the typmod.  Unless it is dropped:
	 * its type, its DefaultKind, and whether only the leader may convert it.
	 *
	 * A type is its base type's OID and typmod; whether it is a domain with
	 * constraints; a list of enum labels, each a name and an OID; and whether
	 * it is an array.  If so, its element's attlen, alignment and type follow.
	 *
	 * From version 1.2 on: whether its base type is pgvector's vector; its
	 * Drawer; whether it is generated and stored; and whether it is a domain
	 * whose constraints bulkfill.screen_rows tests.  If so, its base type
	 * follows.
	 */
	SECTION_COLUMN = 103,

	/*
	 * The numbers of targets and of leaves.  A SECTION_LEAF follows for each
	 * leaf.
	 *
	 * If the client forwards rows: a list of the foreign partitions' OIDs.
	 * Routes and answers number those as further leaves.
	 */
	SECTION_TARGETS = 104,

	/*
	 * The name; its TOAST table's target number, or -1, and OID; the length to
	 * which rows are toasted; the bytes to keep free on a page; and a list of
	 * its attributes, each storage and its number in the root, or -1.
	 */
	SECTION_LEAF = 105,

	/*
	 * Whether rows need bulkfill.check_rows; and a string with the partitioned
	 * table's bounds, which is empty unless the client can route.  Those are:
	 *
	 * - the strategy;
	 * - a list of keys, each its column in the root and its type's OID;
	 * - a list of bounds, each with, per key, -1, 0 or 1 for infinity and a
	 *   value;
	 * - a list of indexes, and then the null and default indexes;
	 * - a list of children, each its leaf's number, or -1 and its own bounds.
	 *
	 * With siblings, the strategy is STRATEGY_SIBLINGS, there are neither keys
	 * nor bounds, and the children are the table and its siblings.
	 *
	 * From version 1.2 on: whether bulkfill.screen_rows may be called; and
	 * whether the writers build indexes.  If they do, each must call
	 * bulkfill.flush_keys after its last range, then the leader
	 * bulkfill.divide_indexes, and then the writers bulkfill.pack_indexes.
	 */
	SECTION_ROUTES = 106,

	/*
	 * The session's time zone, if a column needs it: spans up to the section's
	 * end, each a string with its start in 64 bits, and its offset.  The last
	 * only marks where they stop.
	 */
	SECTION_ZONE = 107,

	SECTION_FIRST_OPTIONAL = 1000,

	/*
	 * With this in its request, a client says that it can call the functions of
	 * version 1.2, and so share the table with other writers.  A request
	 * without it gets LOCKING_EXCLUSIVE, and no inserted rows.
	 *
	 * The Locking; the input's expected size in kB, or -1; a name that goes
	 * before the phase in application_name, or is empty to leave that alone;
	 * and whether the client would rather use COPY than wait where COPY would
	 * not.
	 */
	SECTION_SHARING = 1001,

	/*
	 * With this, a client says that it lets the writers do the work of version
	 * 1.2 that is described above, and that it fills in generated columns.
	 *
	 * How many workers it has; and the name of a value for wal_compression,
	 * which is empty for the server's own.
	 */
	SECTION_WORK = 1002
} SectionTag;

#endif
