/*
 * chunk.h
 *	  A batch as the input modules see it: whole rows on their way to fields.
 */
#ifndef BULKFILL_CHUNK_H
#define BULKFILL_CHUNK_H

#include "base/badrows.h"
#include "input/chunk/source.h"
#include "input/lex/kernel.h"

/* The server's limit on a line, and so the most that --max-row-size allows. */
#define ROW_MAX_BYTES ((size_t) 1024 * 1024 * 1024)

/* Offsets are 32 bits wide, and unquoted copies follow the text. */
#define CHUNK_MAX_BYTES ((size_t) 0x7FF00000)

/* Rows whose bytes are invalid in the input's encoding. */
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
	 * The rows are len bytes at text.data + start, with FIELD_SLACK before
	 * them. Fields that have been unquoted are appended.
	 */
	Buffer text;
	size_t start;
	size_t len;

	Buffer raw; /* what text held before it was converted */
	VECTOR(InvalidSpan) invalid_spans;
	BadRows invalid; /* by the span's number */

	ChunkIndex index;
	VECTOR(Row) rows;
	BadRows bad;
};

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
 * Convert the text to the database's encoding, noting the rows that are
 * invalid.
 */
extern bool chunk_recode(Chunk *chunk, LoadError *err);

/* Make a row bad, for the reason in err.  Rows may be rejected in any order. */
extern void chunk_reject(Chunk *chunk, Row *row, bool excusable,
						 LoadError *err);

/* Reject a row that has nfields where it should have the source's number. */
extern void chunk_reject_count(Chunk *chunk, Row *row, uint32_t nfields);

/* For a row that has passed the limit before it ended.  Returns false. */
extern bool chunk_report_long_row(const SourceInfo *source, uint64_t line,
								  bool in_quotes, LoadError *err);

/* Fill in the public part, once the rows are scanned. */
extern void chunk_publish(Chunk *chunk);

#endif
