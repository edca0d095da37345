/*
 * unpacker.h
 *	  Have libarchive read from one of our streams.
 */
#ifndef BULKFILL_UNPACKER_H
#define BULKFILL_UNPACKER_H

#include <archive.h>

#include "input/io/file.h"

/* Tell the library which filters and formats it is to know. */
typedef void (*UnpackerSetup)(struct archive *library);

typedef struct Unpacker
{
	struct archive *library;
	Stream *packed;
	InputFile *seekable; /* the file whose own stream that is, or NULL */

	Buffer recent; /* the last bytes that the library was given */
	bool has_failed;
	LoadError failure; /* of the stream, if it has failed */
} Unpacker;

/*
 * Make a library's handle that has read the start of the stream, or as much of
 * it as a pipe has to give, without taking any.  *is_open says whether it could
 * be opened on those bytes.  Returns NULL if the stream fails.
 */
extern struct archive *unpacker_sample(Stream *stream, UnpackerSetup set_up,
									   bool *is_open, LoadError *err);

/*
 * Open a zeroed unpacker, which must not move afterwards, on a stream that it
 * borrows.  With a seekable file, the library may jump about in that.
 */
extern bool unpacker_open(Unpacker *self, Stream *packed, InputFile *seekable,
						  UnpackerSetup set_up, LoadError *err);

/* Free all that it holds, even after unpacker_open has failed. */
extern void unpacker_close(Unpacker *self);

/* Say why the library's last call has failed.  Returns false. */
extern bool unpacker_report(const Unpacker *self, LoadError *err);

/* Read from the library's current entry, as a Stream's read function does. */
extern ssize_t unpacker_read(Unpacker *self, char *out, size_t len,
							 LoadError *err);

/* Read the stream to its end, of which "recent" then has the last 64 kB. */
extern bool unpacker_drain(Unpacker *self, LoadError *err);

#endif
