/*
 * namelist.c
 *	  Resolve the options that list columns: --columns, --key and the --force
 *	  ones.
 *
 * Names are written as in SQL: folded to lower case unless they are quoted.
 */
#include "loader/target/namelist.h"

#include <stdlib.h>

#include "base/similar.h"
#include "base/vector.h"

#define SPACES " \t\r\n"
#define IGNORED_FIELD (-1)

typedef VECTOR(int) ColumnList;

/*
 * Read one name of a list into "name", with a NUL.  Returns a pointer to the
 * comma or the end that follows it, or NULL if the syntax is wrong.
 */
static const char *
read_name(const char *next, Buffer *name, bool *quoted)
{
	next += strspn(next, SPACES);
	*quoted = *next == '"';
	name->len = 0;

	if (!*quoted)
		for (; *next != '\0' && strchr(SPACES ",\"", *next) == NULL; next++)
			buffer_append_byte(
				name,
				(char) (*next >= 'A' && *next <= 'Z' ? *next | 0x20 : *next));
	else
	{
		for (next++; *next != '"' || *++next == '"'; next++)
		{
			if (*next == '\0')
				return NULL;
			buffer_append_byte(name, *next);
		}
	}
	buffer_append_byte(name, '\0');
	next += strspn(next, SPACES);
	return name->len > 1 && (*next == ',' || *next == '\0') ? next : NULL;
}

/* Report an unknown column, and suggest a similar name.  Returns false. */
static bool
report_unknown(const Table *table, const char *name, LoadError *err)
{
	const char **names = memory_alloc(table->ncolumns, sizeof(char *));
	const char *near;

	for (int i = 0; i < table->ncolumns; i++)
		names[i] = table->columns[i].dropped ? NULL : table->columns[i].name;
	near = similar_name(name, names, table->ncolumns);
	error_set(err, "column \"%s\" of table %s does not exist", name,
			  table->name);
	for (int i = 0; near != NULL && i < table->ncolumns; i++)
		if (names[i] == near)
			error_hint(err, "Perhaps you meant %s.",
					   table->columns[i].quoted_name);
	free(names);
	return false;
}

/*
 * Set *column to the index of the column with this name.  Fails if there is
 * none, if it is among those listed earlier, or if it is generated and is to be
 * loaded.
 */
static bool
find_column(const Table *table, const char *name, bool to_load,
			const ColumnList *earlier, int *column, LoadError *err)
{
	for (*column = 0; *column < table->ncolumns; (*column)++)
		if (!table->columns[*column].dropped &&
			strcmp(table->columns[*column].name, name) == 0)
			break;
	if (*column == table->ncolumns)
		return report_unknown(table, name, err);
	if (to_load && table->columns[*column].generated)
		return error_set(err, "cannot load column \"%s\", which is generated",
						 name);

	for (size_t i = 0; i < earlier->count; i++)
		if (earlier->items[i] == *column)
			return error_set_usage(err, "column \"%s\" is listed twice", name);
	return true;
}

/*
 * Append the index of each column that an option's list names.  Only --columns
 * may have "-", which gives IGNORED_FIELD.
 */
static bool
resolve_list(const Table *table, const char *option, const char *list,
			 ColumnList *columns, LoadError *err)
{
	Buffer name = {0};
	const char *next = list;
	bool ok = true;

	do
	{
		int column = IGNORED_FIELD;
		bool quoted;

		next = read_name(next, &name, &quoted);
		if (next == NULL)
			ok = error_set_usage(err, "invalid list of columns for %s: \"%s\"",
								 option, list);
		else if (quoted || strcmp(name.data, "-") != 0 ||
				 strcmp(option, "--columns") != 0)
			ok = find_column(table, name.data, strcmp(option, "--key") != 0,
							 columns, &column, err);
		vector_push(columns, column);
	} while (ok && next != NULL && *next++ == ',');
	buffer_free(&name);
	return ok;
}

/*
 * Mark the columns that --force-null (if to_null) or --force-not-null lists.  A
 * list of "*" means all those of --columns, or without it all loadable ones.
 */
static bool
resolve_forced(Table *table, const char *list, bool to_null, LoadError *err)
{
	ColumnList columns = {0};
	bool ok = true;

	if (list != NULL && strcmp(list, "*") == 0)
	{
		for (int i = 0; i < table->nlisted; i++)
			vector_push(&columns, table->listed[i]);
		for (int i = 0; table->listed == NULL && i < table->ncolumns; i++)
			if (table->input_columns[i].loadable)
				vector_push(&columns, i);
	}
	else if (list != NULL)
		ok = resolve_list(table, to_null ? "--force-null" : "--force-not-null",
						  list, &columns, err);

	for (size_t i = 0; ok && i < columns.count; i++)
	{
		int number = columns.items[i];

		if (number != IGNORED_FIELD && to_null)
			table->input_columns[number].force_null = true;
		else if (number != IGNORED_FIELD)
			table->input_columns[number].force_not_null = true;
	}
	vector_free(&columns);
	return ok;
}

bool
namelist_resolve(Table *table, const ColumnOptions *options, LoadError *err)
{
	ColumnList listed = {0};
	bool ok = options->columns == NULL ||
			  resolve_list(table, "--columns", options->columns, &listed, err);

	table->listed = listed.items;
	table->nlisted = (int) listed.count;
	return ok && resolve_forced(table, options->force_null, true, err) &&
		   resolve_forced(table, options->force_not_null, false, err);
}

bool
namelist_resolve_key(const Table *table, const char *list, bool *in_key,
					 LoadError *err)
{
	ColumnList columns = {0};
	bool ok = resolve_list(table, "--key", list, &columns, err);

	for (size_t i = 0; ok && i < columns.count; i++)
		in_key[columns.items[i]] = true;
	vector_free(&columns);
	return ok;
}
