/*
 * namelist.c
 *	  Resolve the options that name columns, such as --columns and --as.
 *
 * Names are written as in SQL: folded to lower case unless they are quoted.
 */
#include "loader/target/namelist.h"

#include <stdlib.h>

#include "base/similar.h"
#include "base/vector.h"
#include "input/values/notations.h"

#define SPACES " \t\r\n"
#define IGNORED_FIELD (-1)

typedef VECTOR(int) ColumnList;

/*
 * Read one name of a list into "name", with a NUL.  Returns a pointer to the
 * mark or the end that follows it, or NULL if the syntax is wrong.
 */
static const char *
read_name(const char *next, char mark, Buffer *name, bool *quoted)
{
	next += strspn(next, SPACES);
	*quoted = *next == '"';
	name->len = 0;

	if (!*quoted)
		for (; *next != '\0' && *next != mark &&
			   strchr(SPACES "\"", *next) == NULL;
			 next++)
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
	return name->len > 1 && (*next == mark || *next == '\0') ? next : NULL;
}

bool
namelist_split(const char *option, const char *list, PathList *names,
			   LoadError *err)
{
	Buffer name = {0};
	const char *next = list;
	bool quoted;

	while ((next = read_name(next, ',', &name, &quoted)) != NULL)
	{
		bool is_ignored = !quoted && strcmp(name.data, "-") == 0 &&
						  strcmp(option, "--columns") == 0;

		vector_push(names, is_ignored ? NULL : memory_strdup(name.data));
		if (*next++ == '\0')
			break;
	}
	buffer_free(&name);
	return next != NULL ||
		   error_set_usage(err, "invalid list of columns for %s: \"%s\"",
						   option, list);
}

bool
namelist_add_assignment(Assignments *assignments, const char *text)
{
	Buffer name = {0};
	bool quoted;
	const char *sign = read_name(text, '=', &name, &quoted);
	bool ok = sign != NULL && sign[0] == '=' && sign[1] != '\0';

	if (ok)
		vector_push(assignments,
					(Assignment){memory_strdup(name.data), sign + 1});
	buffer_free(&name);
	return ok;
}

const char *
namelist_find_value(const Assignments *assignments, const char *column)
{
	for (size_t i = assignments->count; i > 0; i--)
		if (strcmp(assignments->items[i - 1].column, column) == 0)
			return assignments->items[i - 1].value;
	return NULL;
}

/* Return the index of the column with this name, or -1. */
static int
look_up(const Table *table, const char *name)
{
	for (int i = 0; i < table->ncolumns; i++)
		if (!table->columns[i].dropped &&
			strcmp(table->columns[i].name, name) == 0)
			return i;
	return -1;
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
	if ((*column = look_up(table, name)) < 0)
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
	PathList names = {0};
	bool ok = namelist_split(option, list, &names, err);

	for (size_t i = 0; ok && i < names.count; i++)
	{
		int column = IGNORED_FIELD;

		ok = names.items[i] == NULL ||
			 find_column(table, names.items[i], strcmp(option, "--key") != 0,
						 columns, &column, err);
		vector_push(columns, column);
	}
	path_list_free(&names);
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
			if (column_takes_field(&table->input_columns[i]))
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

/* Record what --as and --set say of one column. */
static bool
resolve_assignments(Table *table, int number, const ColumnOptions *options,
					LoadError *err)
{
	Column *column = &table->columns[number];
	InputColumn *input = &table->input_columns[number];

	column->set_sql = namelist_find_value(&options->settings, column->name);
	input->is_set = column->set_sql != NULL;
	input->pattern = namelist_find_value(&options->notations, column->name);
	if (column->generated && (input->is_set || input->pattern != NULL))
		return error_set(err, "cannot load column \"%s\", which is generated",
						 column->name);
	for (int i = 0; input->is_set && i < table->nlisted; i++)
		if (table->listed[i] == number)
			return error_set_usage(
				err, "column \"%s\" is both in --columns and in --set",
				column->name);
	if (input->pattern == NULL)
		return true;
	input->notation = notation_find(input->pattern);
	input->is_guessed &= !notation_rewrites(input->notation);
	return input->is_set
			   ? error_set_usage(err,
								 "column \"%s\" is both in --as and in --set",
								 column->name)
			   : notation_check(input, err);
}

/* Do namelist_check_assignments's work for one option. */
static bool
check_assigned(const Table *const *tables, int ntables,
			   const Assignments *assignments, LoadError *err)
{
	for (size_t i = 0; i < assignments->count; i++)
	{
		const char *name = assignments->items[i].column;
		bool found = false;

		for (int n = 0; n < ntables; n++)
			found |= look_up(tables[n], name) >= 0;
		if (!found)
			return ntables == 1
					   ? report_unknown(tables[0], name, err)
					   : error_set(err,
								   "none of the tables has a column \"%s\"",
								   name);
	}
	return true;
}

bool
namelist_check_assignments(const Table *const *tables, int ntables,
						   const ColumnOptions *options, LoadError *err)
{
	return check_assigned(tables, ntables, &options->notations, err) &&
		   check_assigned(tables, ntables, &options->settings, err);
}

bool
namelist_resolve(Table *table, const ColumnOptions *options, LoadError *err)
{
	ColumnList listed = {0};
	bool ok = options->columns == NULL ||
			  resolve_list(table, "--columns", options->columns, &listed, err);

	table->listed = listed.items;
	table->nlisted = (int) listed.count;
	for (int i = 0; ok && i < table->ncolumns; i++)
		ok = resolve_assignments(table, i, options, err);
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
