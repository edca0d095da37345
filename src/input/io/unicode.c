/*
 * unicode.c
 *	  Byte-order marks, and a filter from UTF-16, which the server cannot read.
 *
 * Invalid UTF-16 becomes invalid UTF-8, so that it is reported with its line.
 */
#include "input/io/unicode.h"

#include "base/utf8.h"

typedef struct Utf16Filter
{
	Stream stream;
	bool big_endian;
	char pending[4]; /* a character that did not fit, from npending down */
	size_t npending;
} Utf16Filter;

/* Read one 16-bit code unit in the filter's byte order. */
static inline uint32_t
load_unit(const Utf16Filter *self, const char *bytes)
{
	return (uint32_t) (uint8_t) bytes[!self->big_endian] << 8 |
		   (uint8_t) bytes[self->big_endian];
}

/*
 * Convert the character that starts the view to *nout bytes of UTF-8.  Returns
 * how many bytes it consumed, or 0 if the character is not all there yet.  A
 * lone surrogate, or an odd byte at the end, gives invalid UTF-8.
 */
static inline size_t
convert_one(const Utf16Filter *self, View view, char *out, size_t *nout)
{
	bool at_end = self->stream.below->at_end;
	uint32_t code;
	size_t used = 2;

	if (view.len < 2)
	{
		*out = (char) 0xFF;
		*nout = 1;
		return at_end ? view.len : 0;
	}
	code = load_unit(self, view.data);
	if (IS_HIGH_SURROGATE(code))
	{
		if (view.len < 4 && !at_end)
			return 0;
		if (view.len >= 4 && IS_LOW_SURROGATE(load_unit(self, view.data + 2)))
		{
			code = JOIN_SURROGATES(code, load_unit(self, view.data + 2));
			used = 4;
		}
	}
	*nout = utf8_encode(code, out);
	return used;
}

/*
 * Convert what the stream below has in its look-ahead, into at most len bytes,
 * and return their number.  The part of a character that does not fit waits in
 * "pending" for the next call.
 */
static size_t
convert_available(Utf16Filter *self, char *out, size_t len)
{
	View view = stream_view(self->stream.below);
	size_t available = view.len;
	size_t done = 0;

	while (done < len)
	{
		char character[4];
		size_t nout;
		size_t used;

		if (self->npending > 0)
		{
			out[done++] = self->pending[--self->npending];
			continue;
		}
		used = convert_one(self, view, character, &nout);
		if (used == 0)
			break;
		view = (View){view.data + used, view.len - used};
		out[done++] = character[0];
		while (nout > 1)
			self->pending[self->npending++] = character[--nout];
	}
	stream_skip(self->stream.below, available - view.len);
	return done;
}

/* The filter's read function: fetch input until some of it converts. */
static ssize_t
read_utf16(Stream *stream, char *out, size_t len, LoadError *err)
{
	for (;;)
	{
		size_t done = convert_available((Utf16Filter *) stream, out, len);
		ssize_t got;

		if (done > 0 || stream->below->at_end)
			return (ssize_t) done;
		got = stream_peek_more(stream->below, err);
		if (got < 0)
			return got;
	}
}

bool
unicode_prepare(Stream **stream, const char **encoding, LoadError *err)
{
	View view;

	if (!stream_peek(*stream, 4, &view, err))
		return false;
	if (view_starts_with(view, "\xFF\xFE\0\0", 4) ||
		view_starts_with(view, "\0\0\xFE\xFF", 4))
	{
		error_set(err, "cannot read input in UTF-32");
		error_hint(err, "Convert it first, with iconv -f UTF-32 -t UTF-8.");
		return false;
	}

	if (view_starts_with(view, "\xEF\xBB\xBF", 3))
	{
		stream_skip(*stream, 3);
		*encoding = "UTF8";
	}
	else if (view_starts_with(view, "\xFF\xFE", 2) ||
			 view_starts_with(view, "\xFE\xFF", 2))
	{
		stream_skip(*stream, 2);
		*encoding = view.data[0] == '\xFF' ? "UTF16LE" : "UTF16BE";
	}

	if (strncmp(*encoding, "UTF16", 5) == 0)
	{
		Utf16Filter *filter = memory_alloc(1, sizeof(Utf16Filter));

		filter->stream = (Stream){.read = read_utf16, .below = *stream};
		filter->big_endian = strcmp(*encoding, "UTF16BE") == 0;
		*stream = &filter->stream;
		*encoding = "UTF8";
	}
	return true;
}
