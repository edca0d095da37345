/*
 * manifest.c
 *	  Find out which tables a run loads, and from which files.
 */
#include "loader/tables/manifest.h"

#include <stdlib.h>
#include <unistd.h>

#include "loader/display/progress.h"
#include "loader/tables/filenames.h"

/* Return the entry for a table that is to be made, adding one if need be. */
static Entry *
find_new_entry(Manifest *manifest, const char *name, LoadError *err)
{
	Design design = {0};
	bool ok = design_name(&design, manifest->run, name, err);

	for (size_t i = 0; ok && i < manifest->entries.count; i++)
		if (strcmp(manifest->entries.items[i].design.name, design.name) == 0)
		{
			design_free(&design);
			return &manifest->entries.items[i];
		}
	vector_push(&manifest->entries, (Entry){.design = design});
	return ok ? &manifest->entries.items[manifest->entries.count - 1] : NULL;
}

/* Return a table's entry, adding one if there is none.  NULL on failure. */
static Entry *
find_entry(Manifest *manifest, const char *name, LoadError *err)
{
	Entry *entries = manifest->entries.items;
	size_t count = manifest->entries.count;
	Table *table;

	if (manifest->run->input_options->create)
		return find_new_entry(manifest, name, err);
	for (size_t i = 0; i < count; i++)
		if (strcmp(entries[i].table->name, name) == 0)
			return &entries[i];
	if ((table = table_create(manifest->run->leader, name, err)) == NULL)
	{
		if (strcmp(err->sqlstate, SQLSTATE_UNDEFINED_TABLE) == 0 &&
			err->hint[0] == '\0')
			error_hint(err, "To make it from the input, give --create.");
		return NULL;
	}
	for (size_t i = 0; i < count; i++)
		if (entries[i].table->oid == table->oid)
		{
			table_free(table);
			return &entries[i];
		}
	vector_push(&manifest->entries, (Entry){.table = table});
	return &manifest->entries.items[count];
}

/* Give an entry a file, or all the files in a folder or an archive. */
static bool
give_files(const Manifest *manifest, Entry *entry, const char *path,
		   LoadError *err)
{
	PathList files = {0};
	bool ok;

	if (strcmp(path, "-") == 0 || manifest->run->input_options->program != NULL)
	{
		vector_push(&entry->paths, memory_strdup(path));
		return true;
	}
	ok = folder_list_files(path, &files, err) &&
		 (files.count > 0 ||
		  error_set(err, "folder \"%s\" has no files to load", path));
	for (size_t i = 0; ok && i < files.count; i++)
		ok =
			members_list(manifest->members, files.items[i], &entry->paths, err);
	path_list_free(&files);
	return ok;
}

/* The same for the table of this name. */
static bool
add_path(Manifest *manifest, const char *table, const char *path,
		 LoadError *err)
{
	Entry *entry = find_entry(manifest, table, err);

	return entry != NULL && give_files(manifest, entry, path, err);
}

/* Append the name of the table that a file's name stands for, if any. */
static bool
name_table(const Manifest *manifest, const char *name, Buffer *table,
		   LoadError *err)
{
	const Run *run = manifest->run;

	return (run->input_options->create
				? filename_make_table
				: filename_find_table)(run->leader, name, table, err);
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
add_by_folder(Manifest *manifest, const char *path, const char *culprit,
			  LoadError *err)
{
	char *folder = memory_strdup(path);
	size_t len = folder_is_at(path) ? strlen(path)
									: (size_t) (path_last_name(path) - path);
	Buffer table = {0};
	bool ok;

	while (len > 0 && folder[len - 1] == '/')
		len--;
	folder[len] = '\0';
	ok = name_table(manifest, path_last_name(folder), &table, err) &&
		 (table.len > 0 ? add_path(manifest, table.data, path, err)
						: report_unnamed(culprit, err));
	buffer_free(&table);
	free(folder);
	return ok;
}

/* Add a path to the table of its name, and set *is_named if there is one. */
static bool
add_by_name(Manifest *manifest, const char *path, bool *is_named,
			LoadError *err)
{
	Buffer table = {0};
	bool ok = name_table(manifest, path_last_name(path), &table, err);

	*is_named = table.len > 0;
	ok = ok && (!*is_named || add_path(manifest, table.data, path, err));
	buffer_free(&table);
	return ok;
}

/*
 * Add each entry of a folder to the table of its name.  If none has a table's
 * name, they may all be the parts of one that has the folder's.
 */
static bool
add_entries(Manifest *manifest, const char *folder, LoadError *err)
{
	PathList entries = {0};
	const char *unnamed = NULL;
	bool any_named = false;
	bool ok = folder_list_entries(folder, &entries, err);

	for (size_t i = 0; ok && i < entries.count; i++)
	{
		const char *path = entries.items[i];
		bool is_named;

		ok = add_by_name(manifest, path, &is_named, err);
		any_named |= is_named;
		if (!is_named && unnamed == NULL &&
			!folder_is_marker(path_last_name(path)))
			unnamed = path;
	}
	if (ok && unnamed != NULL)
		ok = any_named ? report_unnamed(unnamed, err)
					   : add_by_folder(manifest, folder, unnamed, err);
	else if (ok && !any_named)
		ok = error_set(err, "folder \"%s\" has no files to load", folder);
	path_list_free(&entries);
	return ok;
}

/*
 * Append the table that a member is named for, or else the nearest folder that
 * it is in.  "inner" is its path within the archive.
 */
static bool
name_member(const Manifest *manifest, const char *inner, Buffer *table,
			LoadError *err)
{
	char *path = memory_strdup(inner);
	char *slash;
	bool ok;

	while ((ok = name_table(manifest, path_last_name(path), table, err)) &&
		   table->len == 0 && (slash = strrchr(path, '/')) != NULL)
		*slash = '\0';
	free(path);
	return ok;
}

/*
 * Add the members of an archive to the tables of their names.  If none has such
 * a name, nothing is added, and *any_named stays false.
 */
static bool
add_members(Manifest *manifest, const char *archive, const PathList *members,
			bool *any_named, LoadError *err)
{
	const char *unnamed = NULL;
	Buffer table = {0};
	bool ok = true;

	for (size_t i = 0; ok && i < members->count; i++)
	{
		const char *path = members->items[i];

		table.len = 0;
		ok = name_member(manifest, path + strlen(archive) + 1, &table, err) &&
			 (table.len == 0 || add_path(manifest, table.data, path, err));
		*any_named |= table.len > 0;
		if (table.len == 0 && unnamed == NULL)
			unnamed = path;
	}
	buffer_free(&table);
	return ok &&
		   (!*any_named || unnamed == NULL || report_unnamed(unnamed, err));
}

/* Add a file, which may be an archive of several tables or of one's parts. */
static bool
add_file(Manifest *manifest, const char *path, LoadError *err)
{
	PathList members = {0};
	bool is_named = false;
	int64_t size;
	bool ok =
		file_probe(path, &size, err) &&
		members_list(manifest->members, path, &members, err) &&
		(strcmp(members.items[0], path) == 0 ||
		 add_members(manifest, path, &members, &is_named, err)) &&
		(is_named || add_by_name(manifest, path, &is_named, err)) &&
		(is_named || add_by_folder(manifest, path, members.items[0], err));

	path_list_free(&members);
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
add_operand(Manifest *manifest, const char *operand, LoadError *err)
{
	const char *sign = find_equals_sign(operand);
	char *table;
	bool ok;

	if (sign == NULL && folder_is_at(operand))
		return add_entries(manifest, operand, err);
	if (sign == NULL)
		return add_file(manifest, operand, err);

	table = memory_strdup(operand);
	table[sign - operand] = '\0';
	ok = add_path(manifest, table, sign + 1, err);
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

		if (strncmp(other, plain, len) != 0 || other[len] != '.' ||
			path_plain_name(other).len != strlen(path_last_name(plain)))
			continue;
		buffer_printf(&text, "both \"%s\" and \"%s\" are loaded", plain, other);
		progress_notice(true, text.data);
		buffer_free(&text);
	}
}

bool
manifest_add_table(Manifest *manifest, const char *name, FileList files,
				   LoadError *err)
{
	Entry *entry = find_entry(manifest, name, err);
	bool ok = entry != NULL;

	manifest->members = members_create(progress_notice);
	for (int i = 0; ok && i < files.count; i++)
		ok = give_files(manifest, entry, files.paths[i], err);
	if (ok && entry->paths.count > (size_t) files.count)
		warn_of_copies(&entry->paths);
	return ok;
}

bool
manifest_add_operands(Manifest *manifest, FileList operands, LoadError *err)
{
	int nstdins = 0;

	manifest->members = members_create(progress_notice);
	for (int i = 0; i < operands.count; i++)
		if (!add_operand(manifest, operands.paths[i], err))
			return false;
	for (size_t i = 0; i < manifest->entries.count; i++)
	{
		const PathList *paths = &manifest->entries.items[i].paths;

		for (size_t n = 0; n < paths->count; n++)
			nstdins += strcmp(paths->items[n], "-") == 0;
		warn_of_copies(paths);
	}
	return nstdins <= 1 ||
		   error_set_usage(err, "cannot read standard input twice");
}

FileList
manifest_list_files(const Manifest *manifest, const Entry *entry)
{
	return (FileList){(int) entry->paths.count,
					  (const char *const *) entry->paths.items,
					  manifest->members, entry->tapes};
}

void
manifest_free(Manifest *manifest)
{
	for (size_t i = 0; i < manifest->entries.count; i++)
	{
		Entry *entry = &manifest->entries.items[i];

		for (size_t n = 0; entry->tapes != NULL && n < entry->paths.count; n++)
			tape_free(&entry->tapes[n]);
		free(entry->tapes);
		table_free(entry->table);
		design_free(&entry->design);
		path_list_free(&entry->paths);
	}
	vector_free(&manifest->entries);
	members_free(manifest->members);
}
