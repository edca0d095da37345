/*
 * folder.c
 *	  List the files of a folder, in the order in which they are loaded.
 */
#include "input/io/folder.h"

#include <dirent.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

/* Links can make folders hold each other, so there must be a limit. */
#define MAX_DEPTH 16

void
path_list_free(PathList *paths)
{
	for (size_t i = 0; i < paths->count; i++)
		free(paths->items[i]);
	vector_free(paths);
}

bool
folder_is_at(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

const char *
path_last_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash != NULL ? slash + 1 : path;
}

View
path_plain_name(const char *path)
{
	static const char *const outer[] = {".gz", ".zst", ".zstd",
										".xz", ".bz2", ".lz4"};
	const char *name = path_last_name(path);
	const char *last = strrchr(name, '.');

	for (size_t i = 0; last != NULL && i < lengthof_array(outer); i++)
		if (strcasecmp(last, outer[i]) == 0)
			return (View){name, (size_t) (last - name)};
	return (View){name, strlen(name)};
}

bool
path_has_extension(const char *path, const char *extension)
{
	View name = path_plain_name(path);
	size_t len = strlen(extension);

	return name.len >= len &&
		   strncasecmp(name.data + name.len - len, extension, len) == 0;
}

bool
folder_is_marker(const char *name)
{
	return name[0] == '_' || strcasecmp(name, "Thumbs.db") == 0 ||
		   strcasecmp(name, "desktop.ini") == 0 ||
		   strcmp(name, "lost+found") == 0;
}

/* The filter for scandir. */
static int
is_shown(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

bool
folder_list_entries(const char *folder, PathList *paths, LoadError *err)
{
	const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
	struct dirent **entries;
	int count = scandir(folder, &entries, is_shown, versionsort);

	if (count < 0)
		return error_set_errno(err, "could not read folder \"%s\"", folder);
	for (int i = 0; i < count; i++)
	{
		Buffer path = {0};

		buffer_printf(&path, "%s%s%s", folder, slash, entries[i]->d_name);
		vector_push(paths, memory_strdup(path.data));
		buffer_free(&path);
		free(entries[i]);
	}
	free(entries);
	return true;
}

/* Do the work of folder_list_files, "depth" folders below the first. */
static bool
list_files(const char *path, int depth, PathList *paths, LoadError *err)
{
	PathList entries = {0};
	bool ok;

	if (!folder_is_at(path))
	{
		vector_push(paths, memory_strdup(path));
		return true;
	}
	if (depth == MAX_DEPTH)
		return error_set(err, "folders are nested more than %d deep at \"%s\"",
						 MAX_DEPTH, path);
	ok = folder_list_entries(path, &entries, err);
	for (size_t i = 0; ok && i < entries.count; i++)
		if (!folder_is_marker(path_last_name(entries.items[i])))
			ok = list_files(entries.items[i], depth + 1, paths, err);
	path_list_free(&entries);
	return ok;
}

bool
folder_list_files(const char *path, PathList *paths, LoadError *err)
{
	return list_files(path, 0, paths, err);
}
