/*
 * orphans.c
 *	  Find the staged rows whose foreign keys refer to no row.
 *
 * Only rows that are certain to be orphans are set aside.  A key that depends
 *on values which no input gives is not judged here.  The server checks every
 *key anyway, so an orphan that is missed fails the load.
 */
#include "loader/merge/orphans.h"

#include <stdlib.h>

#include "loader/merge/aside.h"
#include "loader/merge/statement.h"

/* Do a table's staged rows have all the columns that a foreign key refers to?
 */
static bool
knows_referred_columns(const Merge *parent, const Key *key)
{
	size_t nknown = 0;

	for (size_t i = 0; i < key->parts.count; i++)
		for (int column = 0; column < parent->target->ncolumns; column++)
			nknown += parent->columns[column].is_known &&
					  strcmp(parent->target->columns[column].quoted_name,
							 key->parts.items[i].other_name) == 0;
	return nknown == key->parts.count;
}

/* Append a SELECT of the columns that a key refers to, from "t" in a table. */
static void
write_referred(const Key *key, const char *table, Buffer *sql)
{
	for (size_t i = 0; i < key->parts.count; i++)
		buffer_printf(sql, "%s t.%s", i > 0 ? "," : "SELECT",
					  key->parts.items[i].other_name);
	buffer_printf(sql, " FROM %s t", table);
}

/*
 * Append a query for the values that a foreign key may refer to once the group
 * is merged: those of staged rows, and those that the parent keeps.  Returns
 * false if they cannot all be known.  Sets *is_staged if some are staged.
 */
static bool
write_parents(Group group, const Key *key, bool *is_staged, Buffer *sql)
{
	const Merge *whole = NULL;

	for (int i = 0; i < group.count; i++)
	{
		const Merge *parent = group.loads[i].merge;

		if (parent->target->root != key->parent_root)
			continue;
		if (!knows_referred_columns(parent, key))
			return false;
		write_referred(key, parent->rows, sql);
		buffer_printf(sql, " UNION ALL ");
		*is_staged = true;
		if (parent->target->oid == key->parent_root)
			whole = parent;
	}
	write_referred(key, key->parent, sql);
	if (whole != NULL && whole->is_emptied)
		buffer_printf(sql, " WHERE false");
	else if (whole != NULL && whole->deletes)
	{
		buffer_printf(sql, " WHERE ");
		statement_write_exists(whole, whole->aside, sql);
	}
	return true;
}

/* Return the name of a key's only column, for a message, or else "". */
static const char *
name_column(const Merge *merge, const Key *key)
{
	return key->parts.count == 1
			   ? merge->target->columns[key->parts.items[0].column].name
			   : "";
}

/*
 * Set aside the orphans of one key, and count them.  Sets *is_staged if the key
 * may refer to staged rows.
 */
static bool
judge_key(Group group, Merge *merge, const Key *key, bool *is_staged,
		  uint64_t *count, LoadError *err)
{
	Buffer condition = {0};
	Buffer message = {0};
	bool ok = true;

	if (key->parent_hides_rows)
		return error_set(
			err,
			"cannot find the orphans of foreign key \"%s\", since row-level security hides rows that it may refer to",
			key->name);
	buffer_printf(
		&message,
		"insert or update on table \"%s\" violates foreign key constraint \"%s\"",
		merge->target->relname, key->name);
	key_write_counts(key, &condition);
	buffer_printf(&condition, " AND NOT EXISTS (SELECT FROM (");
	if (write_parents(group, key, is_staged, &condition))
	{
		buffer_printf(&condition, ") t WHERE ");
		key_write_match(key, &condition);
		buffer_printf(&condition, ")");
		ok = aside_move(merge, condition.data,
						(Reason){SKIP_ORPHAN, SQLSTATE_FOREIGN_KEY,
								 name_column(merge, key), message.data},
						count, err);
	}
	buffer_free(&condition);
	buffer_free(&message);
	return ok;
}

/* An orphan may have been the parent of other staged rows, hence the rounds. */
bool
orphans_set_aside(Group group, LoadError *err)
{
	bool again = group.loads[0].run->options->on_orphan == REMEDY_SKIP;

	while (again)
	{
		bool is_staged = false;
		uint64_t count = 0;

		for (int i = 0; i < group.count; i++)
		{
			Merge *merge = group.loads[i].merge;
			const Key *keys = merge->foreign.keys.items;

			for (size_t n = 0; n < merge->foreign.keys.count; n++)
				if (merge_knows_key(merge, &keys[n]) &&
					!judge_key(group, merge, &keys[n], &is_staged, &count, err))
					return false;
		}
		again = is_staged && count > 0;
	}
	return true;
}

/*
 * Look for the first staged row whose value of a key is the one in the error's
 * detail.  That shows it as "(a, b)=(1, 2)" in every language.
 */
static void
locate_by_key(const Merge *merge, const Key *key, LoadError *err)
{
	Buffer names = {0};
	Buffer sql = {0};
	const char *shown;
	PGresult *found = NULL;
	LoadError ignored;

	for (size_t i = 0; i < key->parts.count; i++)
		buffer_printf(&names, "%s%s", i > 0 ? ", " : "(",
					  merge->target->columns[key->parts.items[i].column].name);
	buffer_printf(&names, ")=(");
	buffer_printf(&sql,
				  "SELECT pg_catalog.min(" PLACE ") FROM %s s WHERE "
				  "pg_catalog.concat_ws(', ', ",
				  merge->rows);
	key_write_names(key, "s.", &sql);
	buffer_printf(&sql, ") COLLATE pg_catalog.\"C\"" EQ
						"pg_catalog.substring($1, '^(.*)[)]')");

	if ((shown = strstr(err->detail, names.data)) != NULL)
		found = connection_query(merge->leader, sql.data, 1,
								 &TEXT_PARAM(shown + names.len), &ignored);
	if (found != NULL && !PQgetisnull(found, 0, 0))
	{
		(void) aside_locate(merge, strtoull(PQgetvalue(found, 0, 0), NULL, 10),
							err);
		error_column(err, name_column(merge, key));
	}
	PQclear(found);
	buffer_free(&names);
	buffer_free(&sql);
}

void
orphans_locate(Group group, const ErrorOrigin *origin, LoadError *err)
{
	for (int i = 0; i < group.count; i++)
	{
		const Merge *merge = group.loads[i].merge;
		const Key *keys = merge->foreign.keys.items;

		for (size_t n = 0; err->file == NULL && n < merge->foreign.keys.count;
			 n++)
			if (strcmp(keys[n].name, origin->constraint) == 0 &&
				merge_knows_key(merge, &keys[n]))
				locate_by_key(merge, &keys[n], err);
		if (err->file != NULL && merge->options->on_orphan != REMEDY_SKIP)
			error_hint(err, "To skip such rows, give --on-orphan=skip.");
	}
}
