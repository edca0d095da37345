/*
 * stream.c
 *	  Bytes from a file, a pipe or a filter on either, with look-ahead.
 */
#include "input/io/stream.h"

#include <stdlib.h>

#define PEEK_STEP_BYTES ((size_t) 64 * 1024)

View
stream_view(const Stream *stream)
{
	if (stream->ahead.data == NULL)
		return (View){"", 0};
	return (View){stream->ahead.data + stream->ahead_start,
				  stream->ahead.len - stream->ahead_start};
}

/* Call the stream's read function once, unless it has ended; note its end. */
static ssize_t
read_once(Stream *stream, char *out, size_t len, LoadError *err)
{
	ssize_t got =
		stream->at_end ? STREAM_END : stream->read(stream, out, len, err);

	stream->at_end = got == STREAM_END;
	return got;
}

ssize_t
stream_peek_more(Stream *stream, LoadError *err)
{
	Buffer *ahead = &stream->ahead;
	ssize_t got;

	if (stream->ahead_start > 0)
	{
		ahead->len -= stream->ahead_start;
		memmove(ahead->data, ahead->data + stream->ahead_start, ahead->len);
		stream->ahead_start = 0;
	}
	got = read_once(stream, buffer_reserve(ahead, PEEK_STEP_BYTES),
					PEEK_STEP_BYTES, err);
	if (got > 0)
		ahead->len += (size_t) got;
	return got;
}

bool
stream_peek(Stream *stream, size_t len, View *view, LoadError *err)
{
	while (stream_view(stream).len < len && !stream->at_end)
		if (stream_peek_more(stream, err) == STREAM_FAILED)
			return false;
	*view = stream_view(stream);
	return true;
}

void
stream_skip(Stream *stream, size_t len)
{
	stream->ahead_start += len;
	stream->ntaken += len;
}

ssize_t
stream_read(Stream *stream, char *out, size_t len, LoadError *err)
{
	View view = stream_view(stream);
	size_t done = view.len < len ? view.len : len;

	memcpy(out, view.data, done);
	stream->ahead_start += done;
	if (done == view.len)
	{
		buffer_free(&stream->ahead);
		stream->ahead_start = 0;
	}
	while (done < len)
	{
		ssize_t got = read_once(stream, out + done, len - done, err);

		if (got == STREAM_FAILED)
			return STREAM_FAILED;
		if (got == STREAM_END || (got == STREAM_IDLE && done > 0))
			break;
		if (got > 0)
			done += (size_t) got;
	}
	stream->ntaken += done;
	return (ssize_t) done;
}

void
stream_close(Stream *stream)
{
	if (stream == NULL)
		return;
	if (stream->close != NULL)
		stream->close(stream);
	stream_close(stream->below);
	buffer_free(&stream->ahead);
	free(stream);
}

size_t
view_line_length(View text)
{
	for (size_t i = 0; i < text.len; i++)
	{
		if (text.data[i] == '\r' && i + 1 < text.len &&
			text.data[i + 1] == '\n')
			return i + 2;
		if (text.data[i] == '\r' || text.data[i] == '\n')
			return i + 1;
	}
	return 0;
}
