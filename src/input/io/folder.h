/*
 * folder.h
 *	  List the files of a folder, in the order in which they are loaded.
 */
#ifndef BULKFILL_FOLDER_H
#define BULKFILL_FOLDER_H

#include "base/vector.h"
#include "input/io/stream.h"

/* Paths, each of which the list owns. */
typedef VECTOR(char *) PathList;

extern void path_list_free(PathList *paths);

/* Does the path lead to a folder? */
extern bool folder_is_at(const char *path);

/* Return the last part of a path that does not end in a slash. */
extern const char *path_last_name(const char *path);

/* Return that without a compressor's extension. */
extern View path_plain_name(const char *path);

/* Does that end in this extension, in upper or lower case? */
extern bool path_has_extension(const char *path, const char *extension);

/*
 * Is this the name of something that programs leave beside their data, such as
 * _SUCCESS?
 */
extern bool folder_is_marker(const char *name);

/*
 * Append the paths of a folder's entries, but for hidden ones.  They are sorted
 * by name, with numbers in their order: part-9 comes before part-10.
 */
extern bool folder_list_entries(const char *folder, PathList *paths,
								LoadError *err);

/*
 * Append the paths of the files in a folder and in those below it, in the same
 * order, but for hidden ones and markers.  A path that is no folder's is
 * appended itself.
 */
extern bool folder_list_files(const char *path, PathList *paths,
							  LoadError *err);

#endif
