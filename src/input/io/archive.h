/*
 * archive.h
 *	  Walk through the files of a zip or tar archive, in the order stored.
 *
 * One thread at a time may use an archive, or the member that it is at.
 */
#ifndef BULKFILL_ARCHIVE_H
#define BULKFILL_ARCHIVE_H

#include "input/io/file.h"

/* Each member that is loaded costs some memory until the run ends. */
#define ARCHIVE_MAX_MEMBERS 100000

typedef struct Archive Archive;

/* A file in an archive.  Folders, hidden files and markers do not count. */
typedef struct ArchiveMember
{
	const char *name; /* its path within; NULL at the archive's end */
	int number;		  /* from 1 */
	int64_t size;
	uint64_t offset; /* about how many of the archive's bytes come before it */
} ArchiveMember;

/* Find out whether an archive starts here, without taking from the stream. */
extern bool archive_is_next(Stream *stream, bool *found, LoadError *err);

/*
 * Open the archive that the stream holds, and go to its first member.  This
 * takes over the stream, which is the file's own or a filter on it.  Returns
 * NULL on failure, which it is if there is no member.
 */
extern Archive *archive_open(InputFile *file, Stream *stream, LoadError *err);

/* Close the archive and its stream.  Accepts NULL. */
extern void archive_close(Archive *archive);

/* Return the member that it is at, which is valid until it moves. */
extern const ArchiveMember *archive_member(const Archive *archive);

/* Go to the next member; or to the end, after checking that all is whole. */
extern bool archive_advance(Archive *archive, LoadError *err);

/* Return the file that holds the archive. */
extern InputFile *archive_file(const Archive *archive);

/* Can it pass over a member without reading it? */
extern bool archive_can_jump(const Archive *archive);

/*
 * Open the current member as a file.  When that is closed, it calls "release"
 * with arg and the archive, unless that is NULL.
 */
extern InputFile *archive_open_member(Archive *archive,
									  void (*release)(void *, Archive *),
									  void *arg);

#endif
