/*
 * opening.h
 *	  Open a file and read it up to its first row, settling how it is written.
 */
#ifndef BULKFILL_OPENING_H
#define BULKFILL_OPENING_H

#include "input/chunk/source.h"
#include "input/columns/names.h"
#include "input/io/file.h"

/* What all of a load's files share. */
typedef struct InputTools
{
	Names *names;
	Doubts *doubts;
	Recoder *given; /* for the input's stated encoding */
	Recoder *utf8;
	Recoder *database;
} InputTools;

typedef struct OpenFile
{
	InputFile *file;
	Stream *stream; /* the file's own, or a filter on it; owns the file */
	bool compressed;
	bool has_rows; /* of text, below any header */
	size_t max_row_bytes;
	Buffer description; /* of what detection found; may be empty */
	bool is_suspect;	/* the description is worth a warning */
} OpenFile;

/* Can its slices be read at their offsets, side by side? */
static inline bool
open_file_is_plain(const OpenFile *open)
{
	return open->stream == &open->file->stream && open->file->seekable;
}

/* Whatever the result, the caller must close what *open holds. */
extern bool preamble_read(SourceInfo *source, const InputTools *tools,
						  const atomic_bool *abandoned, OpenFile *open,
						  LoadError *err);

#endif
