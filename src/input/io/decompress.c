/*
 * decompress.c
 *	  Filters for compressed input.
 *
 * libarchive serves for xz, bzip2 and lz4.  It does not for gzip, whose
 * checksums it ignores, nor for zstd, whose long windows it refuses.
 *
 * A file may be a series of frames, or members.  The input must end between
 * two: anything else is a truncated or corrupt file.  Only zeros may follow
 * gzip's last member, as they do on tapes and block devices.
 */
#include "input/io/decompress.h"

#include <limits.h>
#include <zstd.h>

#define ZLIB_CONST
#include <zlib.h>

#include "input/io/unpacker.h"

/* Files made with zstd --long=31 need this much window. */
#define ZSTD_WINDOW_BITS 31
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)

typedef struct Decompressor Decompressor;

/* Take some input and give some output.  Returns what is wrong, or NULL. */
typedef const char *(*DecompressFunction)(Decompressor *self, ZSTD_inBuffer *in,
										  ZSTD_outBuffer *out);

/* A filter of either kind.  gzip borrows zstd's types for its buffers. */
struct Decompressor
{
	Stream stream;
	const char *name;
	DecompressFunction step;
	bool within_frame;
	bool may_hold_output; /* the last step filled its buffer */
	bool in_padding;
	ZSTD_DCtx *zstd; /* NULL for gzip */
	z_stream gzip;
};

/* The DecompressFunction for zstd.  It notes whether a frame is unfinished. */
static const char *
step_zstd(Decompressor *self, ZSTD_inBuffer *in, ZSTD_outBuffer *out)
{
	size_t result = ZSTD_decompressStream(self->zstd, out, in);

	self->within_frame = result != 0;
	return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

/*
 * Consume the zeros after gzip's last member.  Returns what is wrong if
 * anything else follows them, or NULL.
 */
static const char *
skip_padding(Decompressor *self, ZSTD_inBuffer *in)
{
	self->in_padding = true;
	for (; in->pos < in->size; in->pos++)
		if (((const char *) in->src)[in->pos] != 0)
			return "data follows the padding after the last member";
	return NULL;
}

/*
 * The DecompressFunction for gzip.  Between members, it either starts the next
 * one or, at a zero byte, takes the rest of the input for padding.
 */
static const char *
step_gzip(Decompressor *self, ZSTD_inBuffer *in, ZSTD_outBuffer *out)
{
	z_stream *gzip = &self->gzip;
	int result;

	if (!self->within_frame &&
		(self->in_padding || *(const char *) in->src == 0))
		return skip_padding(self, in);
	if (!self->within_frame)
		inflateReset(gzip);
	gzip->next_in = in->src;
	gzip->avail_in = (uInt) in->size;
	gzip->next_out = out->dst;
	gzip->avail_out = (uInt) out->size;
	result = inflate(gzip, Z_NO_FLUSH);
	in->pos = in->size - gzip->avail_in;
	out->pos = out->size - gzip->avail_out;

	self->within_frame = result != Z_STREAM_END;
	if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR)
		return NULL;
	return gzip->msg != NULL ? gzip->msg : zError(result);
}

/*
 * The filter's read function: decompress until there is some output, fetching
 * more from the stream below as needed.  It is an error if that ends within a
 * frame.
 */
static ssize_t
read_decompressed(Stream *stream, char *bytes, size_t len, LoadError *err)
{
	Decompressor *self = (Decompressor *) stream;
	ZSTD_outBuffer out = {bytes, len < INT_MAX ? len : INT_MAX, 0};
	const char *problem = NULL;

	while (problem == NULL)
	{
		View view = stream_view(stream->below);
		ZSTD_inBuffer in = {view.data, view.len, 0};
		ssize_t got;

		/*
		 * Step only if it may get somewhere: after several calls that do not,
		 * zstd reports an error.
		 */
		if (in.size > 0 || (self->within_frame && self->may_hold_output))
			problem = self->step(self, &in, &out);
		self->may_hold_output = out.pos == out.size;
		stream_skip(stream->below, in.pos);
		if (problem == NULL && out.pos > 0)
			return (ssize_t) out.pos;
		if (problem != NULL || in.pos < in.size)
			continue;

		got = stream_peek_more(stream->below, err);
		if (got == STREAM_END && self->within_frame)
			problem = "the file is truncated";
		else if (got <= 0)
			return got;
	}
	error_set(err, "could not decompress %s input: %s", self->name, problem);
	return STREAM_FAILED;
}

/* Release the library's state.  stream_close frees the rest. */
static void
close_decompressor(Stream *stream)
{
	Decompressor *self = (Decompressor *) stream;

	if (self->zstd != NULL)
		ZSTD_freeDCtx(self->zstd);
	else
		inflateEnd(&self->gzip);
}

/* Make a zstd or gzip filter that reads from "below", and owns it. */
static Stream *
create_decompressor(Stream *below, bool zstd)
{
	Decompressor *self = memory_alloc(1, sizeof(Decompressor));

	self->stream = (Stream){
		.read = read_decompressed, .close = close_decompressor, .below = below};
	self->name = zstd ? "zstd" : "gzip";
	self->step = zstd ? step_zstd : step_gzip;
	if (zstd ? (self->zstd = ZSTD_createDCtx()) == NULL
			 : inflateInit2(&self->gzip, GZIP_WINDOW_BITS) != Z_OK)
		memory_exhausted();
	if (zstd)
		(void) ZSTD_DCtx_setParameter(self->zstd, ZSTD_d_windowLogMax,
									  ZSTD_WINDOW_BITS);
	return &self->stream;
}

/*
 * Does the view start with a skippable zstd frame, one that holds no data?  The
 * files of pzstd, for one, start that way.
 */
static bool
is_skippable_frame(View view)
{
	return view.len >= 4 && (view.data[0] & 0xF0) == 0x50 &&
		   memcmp(view.data + 1, "\x2A\x4D\x18", 3) == 0;
}

/* A filter that the library works. */
typedef struct LibraryFilter
{
	Stream stream;
	Unpacker unpacker;
} LibraryFilter;

/* The UnpackerSetup for compressed bytes, which are all one entry. */
static void
set_up_library(struct archive *library)
{
	archive_read_support_filter_xz(library);
	archive_read_support_filter_bzip2(library);
	archive_read_support_filter_lz4(library);
	archive_read_support_format_raw(library);
	archive_read_support_format_empty(library);
}

/* Its read function.  The library takes a damaged frame for the input's end. */
static ssize_t
read_by_library(Stream *stream, char *out, size_t len, LoadError *err)
{
	Unpacker *unpacker = &((LibraryFilter *) stream)->unpacker;
	ssize_t got = unpacker_read(unpacker, out, len, err);

	if (got != STREAM_END)
		return got;
	if (!unpacker_drain(unpacker, err))
		return STREAM_FAILED;
	if ((uint64_t) archive_filter_bytes(unpacker->library, -1) ==
		stream->below->ntaken)
		return STREAM_END;
	error_set(
		err, "could not decompress %s input: other data follows the last frame",
		archive_filter_name(unpacker->library, 0));
	return STREAM_FAILED;
}

static void
close_library_filter(Stream *stream)
{
	unpacker_close(&((LibraryFilter *) stream)->unpacker);
}

/* Put the library's filter on *stream, even if that then fails. */
static bool
add_library_filter(Stream **stream, LoadError *err)
{
	LibraryFilter *self = memory_alloc(1, sizeof(LibraryFilter));
	struct archive_entry *entry;
	int status;

	self->stream = (Stream){.read = read_by_library,
							.close = close_library_filter,
							.below = *stream};
	*stream = &self->stream;
	if (!unpacker_open(&self->unpacker, self->stream.below, NULL,
					   set_up_library, err))
		return false;
	status = archive_read_next_header(self->unpacker.library, &entry);
	self->stream.at_end = status == ARCHIVE_EOF;
	return status >= ARCHIVE_OK || unpacker_report(&self->unpacker, err);
}

bool
decompress_if_needed(Stream **stream, LoadError *err)
{
	bool is_open;
	struct archive *sample =
		unpacker_sample(*stream, set_up_library, &is_open, err);
	View view = stream_view(*stream);
	bool is_for_library;

	if (sample == NULL)
		return false;

	/* Only a filter can fail on the sample, for want of more. */
	is_for_library = !is_open || archive_filter_count(sample) > 1;
	archive_read_free(sample);

	if (view_starts_with(view, "\x28\xB5\x2F\xFD", 4) ||
		is_skippable_frame(view))
		*stream = create_decompressor(*stream, true);
	else if (view_starts_with(view, "\x1F\x8B\x08", 3))
		*stream = create_decompressor(*stream, false);
	else if (is_for_library)
		return add_library_filter(stream, err);
	return true;
}
