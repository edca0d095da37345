/*
 * format.h
 *	  What the reader and the loader need of a file format.
 *
 * A format is a struct of properties and operations, which are called once for
 * a file or a chunk, and never for a field.  Nothing outside input/format asks
 * which format a file has, so a new one must answer every question here.
 *
 * A file is read in slices, which start and end at no particular place.  The
 * format says where the rows of each slice end, so that the input can be cut
 * into chunks of whole rows; then it scans each chunk for its fields.  A format
 * that a library reads fetches its chunks from that instead.
 */
#ifndef BULKFILL_FORMAT_H
#define BULKFILL_FORMAT_H

#include "input/chunk/batch.h"
#include "input/io/archive.h"
#include "input/lex/survey.h"

typedef struct Chunk Chunk;
typedef struct Profile Profile;
typedef struct SourceInfo SourceInfo;

/* A file that is being opened: its first row has not been reached yet. */
typedef struct OpenFile
{
	InputFile *file;
	Stream *stream; /* the file's own, or a filter on it; owns the file */
	bool compressed;
	Archive *walk; /* the unlisted archive that it is in, or NULL */

	/* What detection has found, beyond the dialect. */
	bool header_chooses_columns;
	bool has_raw_backslash;

	/* What the preamble has shown. */
	bool has_rows;	  /* below any header */
	Buffer omissions; /* the fields and columns that its header leaves out */
	bool is_suspect;  /* so a field may have been meant for such a column */

	int64_t expected_bytes; /* of rows, where the file's size misleads; or 0 */
	void *fetcher;			/* the state of a format that fetches */

	Buffer description; /* of all that, for the user; may be empty */
} OpenFile;

/* Can its slices be read at their offsets, side by side? */
static inline bool
open_file_is_plain(const OpenFile *open)
{
	return open->stream == &open->file->stream && open->file->seekable &&
		   open->fetcher == NULL;
}

/* The next piece of a file, cut at no particular place. */
typedef struct Slice
{
	const char *data;
	size_t len;
	bool is_last;
	Survey survey; /* the format's own */
} Slice;

/* Where a slice's rows end. */
typedef struct SliceEnds
{
	RowEnds rows;
	bool ends_last_row; /* the file's end does, so the whole slice is taken */
} SliceEnds;

/* The bytes that have been read since the end of the last whole row. */
typedef struct Remainder
{
	uint64_t first_line;
	size_t nbytes;
	bool input_ended;
} Remainder;

struct Format
{
	const char *name;	/* for --format */
	const char *title;	/* for messages */
	const char *suffix; /* of the name of a file that we write */

	/* The bytes that each such file starts with, if there are any. */
	View signature;

	bool is_text;		  /* the file has an encoding, and lines to --skip */
	bool numbers_rows;	  /* errors give a row's number in place of a line's */
	bool has_quotes;	  /* so --force-null and --force-not-null apply */
	bool has_binary_rows; /* a row as it was written is no text */
	bool names_columns;	  /* by itself, without a header */
	ValueForm values;

	/* Fill in the dialect's defaults, and refuse options that do not apply. */
	bool (*settle)(Dialect *dialect, LoadError *err);

	/* Read the file up to its first row. */
	bool (*read_preamble)(SourceInfo *source, OpenFile *open, LoadError *err);

	/*
	 * Finding row ends is the one step that sees the slices in order.  "survey"
	 * may do part of it beforehand, in any thread; it may be NULL.  "framing"
	 * is what one slice leaves for the next: framing_bytes, zeroed at first.
	 * After each slice, check_remainder says whether the bytes that are left
	 * over may still become a row.
	 */
	size_t framing_bytes;
	Survey (*survey)(const SourceInfo *source, const char *data, size_t len);
	SliceEnds (*find_row_ends)(const SourceInfo *source, void *framing,
							   const Slice *slice);
	bool (*check_remainder)(const SourceInfo *source, const void *framing,
							Remainder remainder, LoadError *err);

	/*
	 * In place of those: put the next rows into a chunk that has been reset, or
	 * set *is_last.  "close" frees open->fetcher.
	 */
	bool (*fetch)(OpenFile *open, Chunk *chunk, bool *is_last, LoadError *err);
	void (*close)(OpenFile *open);

	/* Find a chunk's rows and fields.  A bad row is a result, not a failure. */
	bool (*scan)(Chunk *chunk, LoadError *err);

	/*
	 * For --create, note the columns and values of a chunk that was read to
	 * find them.  NULL if the format does not say what its columns are.
	 */
	void (*profile)(const Chunk *chunk, Profile *profile);

	/*
	 * For --verify, which has COPY read the rows as they were written.  Append
	 * the options for that, or return false if COPY has none; and append a row.
	 * Both are NULL for a format that COPY does not know.
	 */
	bool (*write_copy_options)(const Source *source, Buffer *sql);
	void (*write_copy_row)(const RowBatch *batch, const Row *row, Buffer *out);
};

#endif
