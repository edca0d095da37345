/*
 * design.c
 *	  Design a table for its input, and make it, for --create.
 */
#include "loader/create/design.h"

#include "input/columns/labels.h"
#include "input/values/notations.h"
#include "loader/target/adviser.h"

#define SQLSTATE_DUPLICATE_TABLE "42P07"
#define NAME_MAX_BYTES 63

/* Quote each part of name $1, and say whether it is taken. */
static const char name_sql[] =
	"SELECT pg_catalog.string_agg(pg_catalog.quote_ident(part), '.' ORDER BY n), "
	"  pg_catalog.to_regclass($1) IS NOT NULL "
	"FROM pg_catalog.unnest(pg_catalog.parse_ident($1)) WITH ORDINALITY u (part, n)";

/* Give name $1, which is in the database's encoding, as it is and quoted. */
static const char column_sql[] =
	"SELECT name, pg_catalog.quote_ident(name) "
	"FROM pg_catalog.convert_from($1, pg_catalog.getdatabaseencoding()) name";

/* The state of a CREATE TABLE that is being written. */
typedef struct Drafter
{
	Connection *leader;
	const ColumnOptions *options;
	const char *encoding; /* the database's */
	PathList forced_null;
	PathList forced_not_null;
	const Profile *profile;

	PathList names; /* of the columns so far, in the database's encoding */
	Buffer *ddl;
} Drafter;

bool
design_name(Design *design, const Run *run, const char *name, LoadError *err)
{
	PGresult *result =
		connection_query(run->leader, name_sql, 1, &TEXT_PARAM(name), err);
	bool ok = result != NULL;

	if (ok)
		design->name = memory_strdup(PQgetvalue(result, 0, 0));
	if (ok && *PQgetvalue(result, 0, 1) == 't' && !run->options->dry_run)
	{
		ok = error_set(err, "table %s already exists", design->name);
		error_sqlstate(err, SQLSTATE_DUPLICATE_TABLE);
		error_hint(err, "To load into it, leave out --create.");
	}
	PQclear(result);
	return ok;
}

static bool
is_listed(const PathList *names, const char *name)
{
	for (size_t i = 0; i < names->count; i++)
		if (strcmp(names->items[i], name) == 0)
			return true;
	return false;
}

/*
 * Return the length of as much of a name as fits in "room", in whole
 * characters.
 */
static size_t
measure_cut(const char *name, size_t room, const char *encoding)
{
	size_t len = 0;
	size_t step;

	while (name[len] != '\0' &&
		   len + (step = (size_t) PQmblenBounded(
					  name + len, pg_char_to_encoding(encoding))) <=
			   room)
		len += step;
	return len;
}

/* Is this the very label of one of the input's columns? */
static bool
is_label(const Profile *profile, const char *name)
{
	for (size_t i = 0; i < profile->columns.count; i++)
		if (strcmp(profile->columns.items[i].label, name) == 0)
			return true;
	return false;
}

/*
 * Add a name for the next column, which no other has, and return it.  A name
 * that the user has given is kept as it is, and so is one like _id beside id.
 */
static const char *
choose_name(Drafter *self, const char *label)
{
	static const char *const system_names[] = {"tableoid", "xmin", "cmin",
											   "xmax",	   "cmax", "ctid"};
	Buffer stem = {0};
	Buffer name = {0};

	if (self->options->columns != NULL)
		buffer_printf(&stem, "%s", label);
	else
		labels_write_snake_case((View){label, strlen(label)},
								strcmp(self->encoding, "UTF8") == 0, &stem);
	if (stem.len > 0 && is_label(self->profile, stem.data))
	{
		stem.len = 0;
		buffer_printf(&stem, "%s", label);
	}
	if (stem.len == 0)
		buffer_printf(&stem, "column_%zu", self->names.count + 1);
	for (size_t i = 0; i < lengthof_array(system_names); i++)
		if (strcmp(stem.data, system_names[i]) == 0)
			buffer_printf(&stem, "_");

	for (int n = 1; n == 1 || is_listed(&self->names, name.data); n++)
	{
		char suffix[16] = "";

		if (n > 1)
			snprintf(suffix, sizeof(suffix), "_%d", n);
		name.len = 0;
		buffer_printf(&name, "%.*s%s",
					  (int) measure_cut(stem.data,
										NAME_MAX_BYTES - strlen(suffix),
										self->encoding),
					  stem.data, suffix);
	}
	buffer_free(&stem);
	vector_push(&self->names, name.data);
	return name.data;
}

/* Does one of the --force options have this column in its list? */
static bool
is_forced(const PathList *list, const char *name)
{
	return is_listed(list, "*") || is_listed(list, name);
}

/*
 * Return the type for a column of the input, whose name is as options give it.
 */
static ValueType
choose_type(const Drafter *self, const FoundColumn *column, const char *name)
{
	const char *notation = namelist_find_value(&self->options->notations, name);

	if (notation != NULL && notation_choose_type(notation) != TYPE_OTHER)
		return notation_choose_type(notation);

	/* What stands for a null elsewhere is a value in these. */
	if (is_forced(&self->forced_not_null, name) ||
		(!(column->types & TRAIT_NO_QUOTED_NULL) &&
		 !is_forced(&self->forced_null, name)))
		return TYPE_TEXT;
	return typing_choose(column->types);
}

/* Start a column's line of the statement. */
static void
start_column(const Drafter *self, const char *quoted_name, const char *type)
{
	buffer_printf(self->ddl, "%s\n    %s %s",
				  self->ddl->data[self->ddl->len - 1] == '(' ? "" : ",",
				  quoted_name, type);
}

/* Append the definition of one of the input's columns. */
static bool
define_found(Drafter *self, const FoundColumn *column, LoadError *err)
{
	const char *chosen = choose_name(self, column->label);
	PGresult *names =
		connection_query(self->leader, column_sql, 1,
						 &BINARY_PARAM(chosen, strlen(chosen)), err);
	const char *name = names != NULL ? PQgetvalue(names, 0, 0) : NULL;
	bool ok =
		name != NULL &&
		(namelist_find_value(&self->options->settings, name) == NULL ||
		 error_set_usage(
			 err, "cannot use --set for column \"%s\", which the input has",
			 name));

	if (ok)
	{
		ValueType type = choose_type(self, column, name);

		start_column(self, PQgetvalue(names, 0, 1), typing_name(type));
		if (type == TYPE_NUMERIC && column->precision > 0)
			buffer_printf(self->ddl, "(%d, %d)", column->precision,
						  column->scale);
	}
	PQclear(names);
	return ok;
}

/* Append that of a column of --set, which has its expression's type. */
static bool
define_set(const Drafter *self, const Assignment *setting, LoadError *err)
{
	PGresult *quoted =
		connection_query(self->leader, "SELECT pg_catalog.quote_ident($1)", 1,
						 &TEXT_PARAM(setting->column), err);
	Buffer type = {0};
	bool ok = quoted != NULL &&
			  adviser_find_type(self->leader, setting->value, &type, err);

	if (ok)
		start_column(self, PQgetvalue(quoted, 0, 0), type.data);
	buffer_free(&type);
	PQclear(quoted);
	return ok;
}

/* Append the definitions of all the columns. */
static bool
define_columns(Drafter *self, const Profile *profile, LoadError *err)
{
	const ColumnOptions *options = self->options;
	const Assignments *settings = &options->settings;
	bool ok = (options->force_null == NULL ||
			   namelist_split("--force-null", options->force_null,
							  &self->forced_null, err)) &&
			  (options->force_not_null == NULL ||
			   namelist_split("--force-not-null", options->force_not_null,
							  &self->forced_not_null, err));

	for (size_t i = 0; ok && i < profile->columns.count; i++)
		ok = define_found(self, &profile->columns.items[i], err);
	for (size_t i = 0; ok && i < settings->count; i++)
		ok = namelist_find_value(settings, settings->items[i].column) !=
				 settings->items[i].value ||
			 define_set(self, &settings->items[i], err);
	return ok;
}

bool
design_columns(Design *design, const Run *run, FileList files, LoadError *err)
{
	Drafter drafter = {.leader = run->leader,
					   .options = &run->input_options->names,
					   .encoding = PQparameterStatus(
						   connection_handle(run->leader), "server_encoding"),
					   .profile = &design->profile,
					   .ddl = &design->ddl};
	bool ok;

	if (!examine_input(run, files, &design->profile, &design->is_whole, err))
		return false;
	if (design->profile.columns.count == 0)
		return error_set(err,
						 "cannot create table %s from input without columns",
						 design->name);

	buffer_printf(&design->ddl, "CREATE TABLE %s (", design->name);
	ok = define_columns(&drafter, &design->profile, err);
	buffer_printf(&design->ddl, "\n)");
	path_list_free(&drafter.forced_null);
	path_list_free(&drafter.forced_not_null);
	path_list_free(&drafter.names);
	return ok;
}

Table *
design_carry_out(const Design *design, Connection *leader, LoadError *err)
{
	Table *table = connection_execute(leader, design->ddl.data, err)
					   ? table_create(leader, design->name, err)
					   : NULL;

	/* An event trigger might have changed it. */
	if (table != NULL &&
		(size_t) table->ncolumns < design->profile.columns.count)
	{
		table_report_change(table, err);
		table_free(table);
		return NULL;
	}
	for (size_t i = 0; table != NULL && i < design->profile.columns.count; i++)
	{
		InputColumn *column = &table->input_columns[i];

		column->label = design->profile.columns.items[i].label;
		column->is_guessed = !design->is_whole && column->type != TYPE_TEXT;
	}
	return table;
}

void
design_free(Design *design)
{
	free(design->name);
	profile_free(&design->profile);
	buffer_free(&design->ddl);
}
