/*
 * file.h
 *	  The stream at the bottom: a file, a pipe, standard input or a program.
 */
#ifndef BULKFILL_FILE_H
#define BULKFILL_FILE_H

#include <stdatomic.h>
#include <sys/stat.h>

#include "input/io/stream.h"

typedef struct InputFile
{
	Stream stream;
	int fd;
	bool owns_fd;
	struct stat status; /* when it was opened */
	bool seekable;		/* a regular file with a size, read from its start */
	uint64_t nread;
	pid_t program; /* that writes to it, until it is known to have ended */

	/* The file from which this one's bytes come, if it has no descriptor. */
	const struct InputFile *container;
	bool is_member; /* of an archive */

	/* Once this is set, waiting for a pipe fails. */
	const atomic_bool *abandoned;
} InputFile;

/* A path, or "standard input" for "-". */
extern const char *file_display_name(const char *path);

/*
 * Check that a file could be read, and get its size or -1, without opening
 * it.
 */
extern bool file_probe(const char *path, int64_t *size, LoadError *err);

/*
 * Open a path, or standard input for "-".  Returns NULL on failure.  Close the
 * file with stream_close.
 */
extern InputFile *file_open(const char *path, const atomic_bool *abandoned,
							LoadError *err);

/* Start a shell command, and open its output in the same way. */
extern InputFile *file_open_program(const char *command,
									const atomic_bool *abandoned,
									LoadError *err);

/*
 * Read exactly len bytes at offset in a seekable file, without moving its
 * stream.  Any thread may call this.
 */
extern bool file_read_at(const InputFile *file, uint64_t offset, char *out,
						 size_t len, LoadError *err);

/* Make a seekable file's stream drop its look-ahead and go on from offset. */
extern void file_seek(InputFile *file, uint64_t offset);

/* Report that a file changed while it was being read.  Returns false. */
extern bool file_report_change(LoadError *err);

/*
 * Fail if a regular file's size or modification time has changed since it was
 * opened.
 */
extern bool file_check_unchanged(const InputFile *file, LoadError *err);

/*
 * After the last row, fail unless the input is known to be whole: its file is
 * unchanged, or its program has ended well.
 */
extern bool file_finish(InputFile *file, LoadError *err);

#endif
