/*
 * chunk.h
 *	  A batch as the input modules see it: whole rows on their way to fields.
 *
 * A chunk is a run of whole rows from one file.  Its format's "scan" operation
 * converts the text if need be, and finds the fields; chunk_publish then shows
 * the result to the loader as a RowBatch.  One thread owns each chunk.
 */
#ifndef BULKFILL_CHUNK_H
#define BULKFILL_CHUNK_H

#include "base/badrows.h"
#include "input/chunk/source.h"
#include "input/lex/kernel.h"

/* The server's limit on a line, and so the most that --max-row-size allows. */
#define ROW_MAX_BYTES ((size_t) 1024 * 1024 * 1024)

/*
 * The most text that a chunk may hold.  Offsets are 32 bits wide, and must
 * also reach the unquoted copies that follow the text, which may be as long
 * again.
 */
#define CHUNK_MAX_BYTES ((size_t) 0x7FF00000)

/* The place of a row whose bytes are invalid in the input's encoding. */
typedef struct InvalidSpan
{
	uint32_t offset; /* in the converted text, where they are blanked out */
	uint32_t len;
	uint32_t raw_offset; /* in Chunk.raw */
} InvalidSpan;

struct Chunk
{
	RowBatch public;
	SourceInfo *source;

	/*
	 * The rows are len bytes at text.data + start, with at least FIELD_SLACK
	 * bytes before them.  Unquoted copies of fields are appended after them.
	 */
	Buffer text;
	size_t start;
	size_t len;

	Buffer raw;	  /* what text held before it was converted */
	View written; /* the rows in there; NULL data if they were not converted */
	VECTOR(InvalidSpan) invalid_spans;
	BadRows invalid; /* by the span's number */

	ChunkIndex index;
	FieldVector unstamped; /* what index.fields held before any stamps */
	VECTOR(Row) rows;
	BadRows bad;

	/* What a format has fetched for its scan, and how to free that. */
	void *fetched;
	void (*free_fetched)(void *fetched);
};

/* Return the start of the rows' text, from which all offsets are counted. */
static inline char *
chunk_data(const Chunk *chunk)
{
	return chunk->text.data + chunk->start;
}

/* Empty the chunk, and return room for len bytes, with headroom before them. */
extern char *chunk_reset(Chunk *chunk, SourceInfo *source, size_t headroom,
						 size_t len);

/* Add room for len bytes before the chunk's text, and return it. */
extern char *chunk_prepend(Chunk *chunk, size_t len);

/*
 * Convert the text to the database's encoding, or verify it if it needs no
 * conversion.  Invalid rows are blanked out and noted in invalid_spans.  Fails
 * only if the server cannot be asked, or the result is too long.
 */
extern bool chunk_recode(Chunk *chunk, LoadError *err);

/*
 * If a row lies in one of the invalid_spans, fill in err and return true.  Rows
 * must be asked about in order, with a *cursor that starts at 0.
 */
extern bool chunk_is_invalid(const Chunk *chunk, const Row *row,
							 uint32_t *cursor, LoadError *err);

/* Once the rows are scanned, put back the bytes that were blanked out. */
extern void chunk_restore_invalid(Chunk *chunk);

/*
 * Make a field of bytes that lie outside the chunk, by appending them to its
 * text, which may move.
 */
extern Field chunk_add_field(Chunk *chunk, const char *bytes, size_t len);

/* Make a row bad, for the reason in err.  Rows may be rejected in any order. */
extern void chunk_reject(Chunk *chunk, Row *row, bool excusable,
						 LoadError *err);

/* The same, and name a field's column and its value in the error. */
extern void chunk_reject_field(Chunk *chunk, Row *row, int number, View value,
							   bool excusable, LoadError *err);

/* Reject a row that has nfields where it should have the source's number. */
extern void chunk_reject_count(Chunk *chunk, Row *row, uint32_t nfields);

/*
 * Report a row that has passed the limit on its size before it ended.  With
 * in_quotes, the message blames a quote that is still open.  Returns false.
 */
extern bool chunk_report_long_row(const SourceInfo *source, uint64_t line,
								  bool in_quotes, LoadError *err);

/* Fill in the public part, once the rows are scanned. */
extern void chunk_publish(Chunk *chunk);

#endif
