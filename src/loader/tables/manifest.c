/*
 * manifest.c
 *	  Find out which tables a run loads, and from which files.
 */
#include "loader/tables/manifest.h"

#include <stdlib.h>
#include <unistd.h>

#include "loader/display/progress.h"
#include "loader/tables/filenames.h"

/* Return a table's entry, adding one if there is none.  NULL on failure. */
static Entry *
find_entry(Manifest *manifest, Connection *connection, const char *name,
		   LoadError *err)
{
	Table *table;

	for (size_t i = 0; i < manifest->count; i++)
		if (strcmp(manifest->items[i].table->name, name) == 0)
			return &manifest->items[i];
	if ((table = table_create(connection, name, err)) == NULL)
		return NULL;
	for (size_t i = 0; i < manifest->count; i++)
		if (manifest->items[i].table->oid == table->oid)
		{
			table_free(table);
			return &manifest->items[i];
		}
	vector_push(manifest, (Entry){.table = table});
	return &manifest->items[manifest->count - 1];
}

bool
manifest_add_table(Manifest *manifest, Connection *connection, const char *name,
				   FileList files, LoadError *err)
{
	Entry *entry = find_entry(manifest, connection, name, err);

	for (int i = 0; entry != NULL && i < files.count; i++)
		vector_push(&entry->paths, memory_strdup(files.paths[i]));
	return entry != NULL;
}

/* Give a table a file, or all the files below a folder. */
static bool
add_path(Manifest *manifest, Connection *connection, const char *table,
		 const char *path, LoadError *err)
{
	Entry *entry = find_entry(manifest, connection, table, err);
	size_t nbefore = entry != NULL ? entry->paths.count : 0;

	return entry != NULL && folder_list_files(path, &entry->paths, err) &&
		   (entry->paths.count > nbefore ||
			error_set(err, "folder \"%s\" has no files to load", path));
}

/* Report a path whose name is no table's.  Returns false. */
static bool
report_unnamed(const char *path, LoadError *err)
{
	error_set(err, "\"%s\" does not name a table", path);
	error_hint(
		err,
		"Give it as TABLE=PATH or, if it is not to be loaded, name the other files one by one.");
	return false;
}

/*
 * Add a path that names no table to the table of its folder's name, as one of
 * that table's parts.  "culprit" is the path to blame if there is none.
 */
static bool
add_by_folder(Manifest *manifest, Connection *connection, const char *path,
			  const char *culprit, LoadError *err)
{
	char *folder = memory_strdup(path);
	size_t len = folder_is_at(path) ? strlen(path)
									: (size_t) (path_last_name(path) - path);
	Buffer table = {0};
	bool ok;

	while (len > 0 && folder[len - 1] == '/')
		len--;
	folder[len] = '\0';
	ok = filename_find_table(connection, path_last_name(folder), &table, err) &&
		 (table.len > 0 ? add_path(manifest, connection, table.data, path, err)
						: report_unnamed(culprit, err));
	buffer_free(&table);
	free(folder);
	return ok;
}

/* Add a path to the table of its name, and set *is_named if there is one. */
static bool
add_by_name(Manifest *manifest, Connection *connection, const char *path,
			bool *is_named, LoadError *err)
{
	Buffer table = {0};
	bool ok =
		filename_find_table(connection, path_last_name(path), &table, err);

	*is_named = table.len > 0;
	ok = ok &&
		 (!*is_named || add_path(manifest, connection, table.data, path, err));
	buffer_free(&table);
	return ok;
}

/*
 * Add each entry of a folder to the table of its name.  If none has a table's
 * name, they may all be the parts of one that has the folder's.
 */
static bool
add_entries(Manifest *manifest, Connection *connection, const char *folder,
			LoadError *err)
{
	PathList entries = {0};
	const char *unnamed = NULL;
	bool any_named = false;
	bool ok = folder_list_entries(folder, &entries, err);

	for (size_t i = 0; ok && i < entries.count; i++)
	{
		const char *path = entries.items[i];
		bool is_named;

		ok = add_by_name(manifest, connection, path, &is_named, err);
		any_named |= is_named;
		if (!is_named && unnamed == NULL &&
			!folder_is_marker(path_last_name(path)))
			unnamed = path;
	}
	if (ok && unnamed != NULL)
		ok = any_named
				 ? report_unnamed(unnamed, err)
				 : add_by_folder(manifest, connection, folder, unnamed, err);
	else if (ok && !any_named)
		ok = error_set(err, "folder \"%s\" has no files to load", folder);
	path_list_free(&entries);
	return ok;
}

/* Return the equals sign of TABLE=PATH, or NULL if the operand is a path. */
static const char *
find_equals_sign(const char *operand)
{
	bool in_quotes = false;

	if (access(operand, F_OK) == 0)
		return NULL;
	for (const char *c = operand; *c != '\0' && (in_quotes || *c != '/'); c++)
	{
		in_quotes ^= *c == '"';
		if (*c == '=' && !in_quotes)
			return c;
	}
	return NULL;
}

/* Add one operand of --tables. */
static bool
add_operand(Manifest *manifest, Connection *connection, const char *operand,
			LoadError *err)
{
	const char *sign = find_equals_sign(operand);
	int64_t size;
	bool is_named;
	char *table;
	bool ok;

	if (sign == NULL && folder_is_at(operand))
		return add_entries(manifest, connection, operand, err);
	if (sign == NULL)
		return file_probe(operand, &size, err) &&
			   add_by_name(manifest, connection, operand, &is_named, err) &&
			   (is_named ||
				add_by_folder(manifest, connection, operand, operand, err));

	table = memory_strdup(operand);
	table[sign - operand] = '\0';
	ok = add_path(manifest, connection, table, sign + 1, err);
	free(table);
	return ok;
}

/* Warn of a file that is followed by what looks like its compressed copy. */
static void
warn_of_copies(const PathList *paths)
{
	for (size_t i = 1; i < paths->count; i++)
	{
		const char *plain = paths->items[i - 1];
		const char *other = paths->items[i];
		size_t len = strlen(plain);
		Buffer text = {0};

		if (strncmp(other, plain, len) != 0 ||
			(strcmp(other + len, ".gz") != 0 &&
			 strcmp(other + len, ".zst") != 0))
			continue;
		buffer_printf(&text, "both \"%s\" and \"%s\" are loaded", plain, other);
		progress_notice(true, text.data);
		buffer_free(&text);
	}
}

bool
manifest_add_operands(Manifest *manifest, Connection *connection,
					  FileList operands, LoadError *err)
{
	int nstdins = 0;

	for (int i = 0; i < operands.count; i++)
		if (!add_operand(manifest, connection, operands.paths[i], err))
			return false;
	for (size_t i = 0; i < manifest->count; i++)
		for (size_t n = 0; n < manifest->items[i].paths.count; n++)
			nstdins += strcmp(manifest->items[i].paths.items[n], "-") == 0;
	for (size_t i = 0; i < manifest->count; i++)
		warn_of_copies(&manifest->items[i].paths);
	return nstdins <= 1 ||
		   error_set_usage(err, "cannot read standard input twice");
}

void
manifest_free(Manifest *manifest)
{
	for (size_t i = 0; i < manifest->count; i++)
	{
		table_free(manifest->items[i].table);
		path_list_free(&manifest->items[i].paths);
	}
	vector_free(manifest);
}
