/*
 * members.h
 *	  Give the files in a run's archives paths, and open them by those.
 *
 * A member's path is its archive's, a slash, and its own name, as if the
 * archive were a folder.  Only an archive that can be read again is listed; the
 * reader walks through one that comes from a pipe.
 */
#ifndef BULKFILL_MEMBERS_H
#define BULKFILL_MEMBERS_H

#include "input/io/archive.h"
#include "input/io/folder.h"

/* All the archives of a run.  Once they are listed, threads may share it. */
typedef struct Members Members;

/* What is known of a file, or a member, before it is opened. */
typedef struct FileFacts
{
	int64_t size; /* -1 if it has none */
	bool is_member;
	bool is_serial; /* it cannot be reached but through those before it */
} FileFacts;

/* "notice" is given any warning.  members_free accepts NULL. */
extern Members *members_create(void (*notice)(bool warning,
											  const char *message));
extern void members_free(Members *members);

/*
 * Append the paths of an archive's members, in the order of their names.  Any
 * other path is appended itself.
 */
extern bool members_list(Members *members, const char *path, PathList *paths,
						 LoadError *err);

/* Append the paths of the archives that have been listed. */
extern void members_list_archives(const Members *members, PathList *paths);

/* Do what file_probe does, for members too.  "members" may be NULL. */
extern bool members_probe(const Members *members, const char *path,
						  FileFacts *facts, LoadError *err);

/* Open a member that has been listed.  Returns NULL on failure. */
extern InputFile *members_open(Members *members, const char *path,
							   LoadError *err);

/*
 * Return a path for the member that an unlisted archive is at.  It lives as
 * long as "members".
 */
extern const char *members_name(Members *members, const char *archive_path,
								const Archive *archive);

#endif
