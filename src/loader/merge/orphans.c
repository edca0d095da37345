/*
 * orphans.c
 *	  Find the staged rows whose foreign keys refer to no row.
 *
 * Only rows that are certain to be orphans are set aside.  A key that depends
 * on values which no input gives is not judged here.  The server checks every
 * key anyway, and an orphan that only it finds costs another round.
 */
#include "loader/merge/orphans.h"

#include <inttypes.h>
#include <stdlib.h>

#include "loader/stage/aside.h"
#include "loader/merge/statement.h"

/* After so many passes, it pays to index the staged rows and follow chains. */
#define SHALLOW_PASSES 3

/*
 * Do a table's staged rows have all the columns that a foreign key refers to?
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

/* Set aside the rows that meet a condition, as orphans of a key. */
static bool
set_aside(Merge *merge, const Key *key, const char *condition, uint64_t *count,
		  LoadError *err)
{
	Buffer message = {0};
	bool ok;

	buffer_printf(
		&message,
		"insert or update on table \"%s\" violates foreign key constraint \"%s\"",
		merge->target->relname, key->name);
	ok = aside_move(merge, condition,
					(Reason){SKIP_ORPHAN, SQLSTATE_FOREIGN_KEY,
							 name_column(merge, key), message.data},
					count, err);
	buffer_free(&message);
	return ok;
}

/*
 * Append the condition that "s" is an orphan; "parents" is from write_parents.
 */
static void
write_orphaned(const Key *key, const char *parents, Buffer *sql)
{
	key_write_counts(key, sql);
	buffer_printf(sql, " AND NOT EXISTS (SELECT FROM (%s) t WHERE ", parents);
	key_write_match(key, sql);
	buffer_printf(sql, ")");
}

/* Append the names of the columns that a key refers to. */
static void
write_referred_names(const Key *key, Buffer *sql)
{
	for (size_t i = 0; i < key->parts.count; i++)
		buffer_printf(sql, "%s%s", i > 0 ? ", " : "",
					  key->parts.items[i].other_name);
}

/*
 * For a key from a table to itself, append the condition that "s" is an orphan,
 * or descends from one through rows that are their children's only parents.
 */
static void
write_descended(const Merge *merge, const Key *key, const char *parents,
				Buffer *sql)
{
	Buffer row = {0};

	buffer_printf(&row, "SELECT " PLACE ", ");
	write_referred_names(key, &row);
	buffer_printf(&row, " FROM %s s WHERE ", merge->rows);

	buffer_printf(sql, PLACE EQ "ANY (WITH RECURSIVE doomed AS (%s", row.data);
	write_orphaned(key, parents, sql);
	buffer_printf(sql, " UNION SELECT child.* FROM doomed t, LATERAL (%s",
				  row.data);
	key_write_match(key, sql);
	buffer_printf(sql, " AND (SELECT pg_catalog.count(*) FROM (%s) t WHERE ",
				  parents);
	key_write_match(key, sql);
	buffer_printf(sql,
				  ")" EQ "1 OFFSET 0) child) SELECT " PLACE " FROM doomed)");
	buffer_free(&row);
}

/* Index the staged rows at both ends of a key from a table to itself. */
static bool
index_both_ends(const Merge *merge, const Key *key, LoadError *err)
{
	Buffer sql = {0};
	bool ok;

	buffer_printf(&sql, "CREATE INDEX ON %s (", merge->rows);
	key_write_names(key, "", &sql);
	buffer_printf(&sql, "); CREATE INDEX ON %s (", merge->rows);
	write_referred_names(key, &sql);
	buffer_printf(&sql, ")");
	ok = connection_execute(merge->leader, sql.data, err);
	buffer_free(&sql);
	return ok;
}

/* One pass over all the group's foreign keys. */
typedef struct Pass
{
	Group group;
	int number;		/* from 0 */
	bool is_staged; /* some key may refer to staged rows */
	uint64_t count; /* of the orphans found */
} Pass;

/* Set aside the orphans of one key. */
static bool
judge_key(Pass *pass, Merge *merge, const Key *key, LoadError *err)
{
	bool follows_chains = pass->number >= SHALLOW_PASSES &&
						  key->parent_root == merge->target->root;
	Buffer parents = {0};
	Buffer condition = {0};
	bool ok = true;

	if (key->parent_hides_rows)
		return error_set(
			err,
			"cannot find the orphans of foreign key \"%s\", since row-level security hides rows that it may refer to",
			key->name);
	if (write_parents(pass->group, key, &pass->is_staged, &parents))
	{
		if (follows_chains)
			write_descended(merge, key, parents.data, &condition);
		else
			write_orphaned(key, parents.data, &condition);
		ok = (!follows_chains || pass->number > SHALLOW_PASSES ||
			  index_both_ends(merge, key, err)) &&
			 set_aside(merge, key, condition.data, &pass->count, err);
	}
	buffer_free(&parents);
	buffer_free(&condition);
	return ok;
}

/* An orphan may have been the parent of other staged rows, hence the passes. */
bool
orphans_set_aside(Group group, LoadError *err)
{
	bool again = group.loads[0].run->options->on_orphan == REMEDY_SKIP;

	for (int number = 0; again; number++)
	{
		Pass pass = {.group = group, .number = number};

		for (int i = 0; i < group.count; i++)
		{
			Merge *merge = group.loads[i].merge;
			const Key *keys = merge->foreign.keys.items;

			for (size_t n = 0; n < merge->foreign.keys.count; n++)
				if (merge_knows_key(merge, &keys[n]) &&
					!judge_key(&pass, merge, &keys[n], err))
					return false;
		}
		again = pass.is_staged && pass.count > 0;
	}
	return true;
}

bool
orphans_set_aside_like(Orphan orphan, LoadError *err)
{
	Buffer condition = {0};
	uint64_t count = 0;
	bool ok;

	buffer_printf(&condition, "pg_catalog.record_image_eq(ROW(");
	key_write_names(orphan.key, "s.", &condition);
	buffer_printf(&condition, "), (SELECT ROW(");
	key_write_names(orphan.key, "", &condition);
	buffer_printf(&condition, ") FROM %s WHERE " PLACE EQ "%" PRIu64 "))",
				  orphan.merge->rows, orphan.place);
	ok = set_aside(orphan.merge, orphan.key, condition.data, &count, err);
	buffer_free(&condition);
	return ok;
}

/*
 * Look for the first staged row whose value of a key is the one in the error's
 * detail.  That shows it as "(a, b)=(1, 2)" in every language.
 */
static Orphan
locate_by_key(Merge *merge, const Key *key, LoadError *err)
{
	Orphan orphan = {0};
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
		orphan =
			(Orphan){merge, key, strtoull(PQgetvalue(found, 0, 0), NULL, 10)};
		(void) aside_locate(merge, orphan.place, err);
		error_column(err, name_column(merge, key));
	}
	PQclear(found);
	buffer_free(&names);
	buffer_free(&sql);
	return orphan;
}

Orphan
orphans_locate(Group group, const ErrorOrigin *origin, LoadError *err)
{
	Orphan orphan = {0};

	for (int i = 0; orphan.merge == NULL && i < group.count; i++)
	{
		Merge *merge = group.loads[i].merge;
		const Key *keys = merge->foreign.keys.items;

		for (size_t n = 0; n < merge->foreign.keys.count; n++)
			if (strcmp(keys[n].name, origin->constraint) == 0 &&
				(merge->target->kind == 'p' ||
				 strcmp(merge->target->relname, origin->table) == 0) &&
				merge_knows_key(merge, &keys[n]))
				orphan = locate_by_key(merge, &keys[n], err);
	}
	if (orphan.merge != NULL && orphan.merge->options->on_orphan != REMEDY_SKIP)
		error_hint(err, "To skip such rows, give --on-orphan=skip.");
	return orphan;
}
