/*
 * unpacker.c
 *	  Have libarchive read from one of our streams.
 */
#include "input/io/unpacker.h"

#include <unistd.h>

/* The size of tar's header, which is the most that it takes to know a file. */
#define SAMPLE_BYTES 512

#define BLOCK_BYTES ((size_t) 32 * 1024)

/* Enough for the record that ends a zip file, with the longest comment. */
#define RECENT_BYTES (3 * BLOCK_BYTES)

static struct archive *
create_library(UnpackerSetup set_up)
{
	struct archive *library = archive_read_new();

	if (library == NULL)
		memory_exhausted();
	set_up(library);
	return library;
}

struct archive *
unpacker_sample(Stream *stream, UnpackerSetup set_up, bool *is_open,
				LoadError *err)
{
	struct archive *library;
	View view;

	/* Rows that come one by one are not to wait for those after them. */
	while (stream_view(stream).len < SAMPLE_BYTES && !stream->at_end)
	{
		ssize_t got = stream_peek_more(stream, err);

		if (got == STREAM_FAILED)
			return NULL;
		if (got == STREAM_IDLE && view_line_length(stream_view(stream)) > 0)
			break;
	}
	view = stream_view(stream);
	library = create_library(set_up);
	*is_open = archive_read_open_memory(library, view.data,
										view.len < SAMPLE_BYTES
											? view.len
											: SAMPLE_BYTES) == ARCHIVE_OK;
	return library;
}

/* The library's read callback. */
static la_ssize_t
read_block(struct archive *library, void *arg, const void **block)
{
	Unpacker *self = arg;
	Buffer *recent = &self->recent;
	ssize_t got;

	(void) library;
	if (recent->len > 4 * RECENT_BYTES)
	{
		memmove(recent->data, recent->data + recent->len - RECENT_BYTES,
				RECENT_BYTES);
		recent->len = RECENT_BYTES;
	}
	*block = buffer_reserve(recent, BLOCK_BYTES);
	got = stream_read(self->packed, recent->data + recent->len, BLOCK_BYTES,
					  &self->failure);
	self->has_failed |= got == STREAM_FAILED;
	recent->len += got > 0 ? (size_t) got : 0;
	return got == STREAM_FAILED ? ARCHIVE_FATAL : got;
}

/* The library's seek callback.  It stops at the ends of the file. */
static la_int64_t
seek(struct archive *library, void *arg, la_int64_t offset, int whence)
{
	InputFile *file = ((Unpacker *) arg)->seekable;
	int64_t size = file->status.st_size;
	int64_t base = whence == SEEK_SET	? 0
				   : whence == SEEK_END ? size
										: (int64_t) file->stream.ntaken;
	int64_t place = offset < -base		   ? 0
					: offset > size - base ? size
										   : base + offset;

	(void) library;
	file_seek(file, (uint64_t) place);
	return place;
}

bool
unpacker_open(Unpacker *self, Stream *packed, InputFile *seekable,
			  UnpackerSetup set_up, LoadError *err)
{
	self->library = create_library(set_up);
	self->packed = packed;
	self->seekable = seekable;
	if (seekable != NULL)
		archive_read_set_seek_callback(self->library, seek);
	return archive_read_open(self->library, self, NULL, read_block, NULL) ==
			   ARCHIVE_OK ||
		   unpacker_report(self, err);
}

void
unpacker_close(Unpacker *self)
{
	archive_read_free(self->library);
	buffer_free(&self->recent);
}

bool
unpacker_report(const Unpacker *self, LoadError *err)
{
	const char *why = archive_error_string(self->library);

	if (self->has_failed)
		*err = self->failure;
	else if (why == NULL)
		error_set(err, "could not unpack the input");
	else
		error_set(err, "could not unpack the input: %.*s",
				  (int) strcspn(why, "\n"), why);
	if (!self->has_failed)
		error_detail(
			err,
			"It is cut short or corrupt, or is packed in a way that cannot be read.");
	return false;
}

ssize_t
unpacker_read(Unpacker *self, char *out, size_t len, LoadError *err)
{
	la_ssize_t got = archive_read_data(self->library, out, len);

	/* A wrong checksum is only a warning to the library. */
	if (got >= 0 && !self->has_failed)
		return got;
	unpacker_report(self, err);
	return STREAM_FAILED;
}

bool
unpacker_drain(Unpacker *self, LoadError *err)
{
	const void *block;

	while (read_block(self->library, self, &block) > 0)
		continue;
	return !self->has_failed || unpacker_report(self, err);
}
