/*
 * stream.h
 *	  Bytes from a file, a pipe or a filter on either, with look-ahead.
 *
 * One thread at a time may use a stream.
 */
#ifndef BULKFILL_STREAM_H
#define BULKFILL_STREAM_H

#include <sys/types.h>

#include "base/error.h"
#include "base/memory.h"

/* What a read returns in place of a count. */
#define STREAM_END 0
#define STREAM_FAILED (-1)
#define STREAM_IDLE (-2) /* a pipe has had nothing for a while */

typedef struct Stream Stream;

struct Stream
{
	ssize_t (*read)(Stream *stream, char *out, size_t len, LoadError *err);
	void (*close)(Stream *stream); /* may be NULL */
	Stream *below;				   /* what a filter reads; it owns that */

	Buffer ahead; /* read, but from ahead_start on not yet taken */
	size_t ahead_start;
	bool at_end; /* nothing follows what is ahead */
	uint64_t ntaken;
};

/* Bytes that were looked at and not taken. */
typedef struct View
{
	const char *data;
	size_t len;
} View;

/* Look at len bytes or more, or at all that are left. */
extern bool stream_peek(Stream *stream, size_t len, View *view, LoadError *err);

/*
 * Read once more into the look-ahead, as filters do to the stream below them.
 * Returns the number of bytes added, or one of the STREAM_ codes.
 */
extern ssize_t stream_peek_more(Stream *stream, LoadError *err);

/* Return the look-ahead, which is valid until the stream is next read. */
extern View stream_view(const Stream *stream);

/* Take bytes that have been looked at. */
extern void stream_skip(Stream *stream, size_t len);

/* Take len bytes; fewer at the end, or rather than wait on an idle pipe. */
extern ssize_t stream_read(Stream *stream, char *out, size_t len,
						   LoadError *err);

/* Close and free a stream, and all those below it.  It may be NULL. */
extern void stream_close(Stream *stream);

/* The length of the first line with its LF, CRLF or CR; 0 if it has no end. */
extern size_t view_line_length(View text);

static inline bool
view_starts_with(View view, const char *bytes, size_t len)
{
	return view.len >= len && memcmp(view.data, bytes, len) == 0;
}

/* Return the view without the spaces and tabs at its ends. */
static inline View
view_trim(View view)
{
	while (view.len > 0 &&
		   (view.data[view.len - 1] == ' ' || view.data[view.len - 1] == '\t'))
		view.len--;
	while (view.len > 0 && (view.data[0] == ' ' || view.data[0] == '\t'))
		view = (View){view.data + 1, view.len - 1};
	return view;
}

#endif
