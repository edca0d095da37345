/*
 * statement.c
 *	  Write the one statement that merges a group's staged rows.
 *
 * Its DELETEs, UPDATEs and INSERTs are all in one WITH, so foreign keys are
 * checked only after the last of them, and tables may refer to each other in a
 * circle.  Deletions come first, as they may free the values of unique keys.
 *
 * INSERT ... ON CONFLICT alone would give the same rows.  But it locks and logs
 * even a row that it leaves as it is.  So where that is safe, joins pick the
 * rows that are changed and those that are new.
 *
 * Neither RETURNING nor an error says which staged row it comes from.  So each
 * row, just before it is stored, sets a temporary sequence to its place.  This
 * "marker" can be read in RETURNING, and after a failure too, since no rollback
 * undoes it.
 */
#include "loader/merge/statement.h"

#include <inttypes.h>

#include "loader/merge/update.h"
#include "loader/stage/aside.h"

/*
 * Conditions that are always true.  ON CONFLICT negates the place it updates.
 */
#define MARK_ROW SET_MARKER("s." PLACE) " IS NOT NULL"
#define MARK_CONFLICT \
	SET_MARKER("OPERATOR(pg_catalog.-) " MARKER) " IS NOT NULL"

/*
 * Are the new and the changed rows picked by a join?  Not if a trigger may
 * change a row before it meets the key.
 */
static bool
picks_rows(const Statement *statement, const Merge *merge)
{
	return merge->options->on_conflict == REMEDY_UPDATE &&
		   (merge->key->is_deferrable ||
			(statement->way != WAY_IN_ORDER && !merge->has_before_insert));
}

/* Does this table do without the marker, and so without its rows' places? */
static bool
is_hasty(const Statement *statement, const Merge *merge)
{
	return statement->way == WAY_HASTY && picks_rows(statement, merge);
}

/*
 * May the action of this foreign key have been set off by the group's own
 * changes, even by way of some other table?  It runs after them all, and may
 * undo some.  Where a trigger would see a row again, only the parent's own
 * changes count.
 */
static bool
may_have_acted(Group group, const Merge *merge, const Key *key)
{
	for (int n = 0; key->has_action && n < group.count; n++)
	{
		const TableLoad *other = &group.loads[n];

		if (other->summary.updated + other->summary.deleted > 0 &&
			(other->target->root == key->parent_root ||
			 (other != merge->load && !merge->has_before_insert)))
			return true;
	}
	return false;
}

/* Is that true of any of a table's foreign keys? */
static bool
is_exposed(Group group, const Merge *merge)
{
	for (size_t i = 0; i < merge->foreign.keys.count; i++)
		if (may_have_acted(group, merge, &merge->foreign.keys.items[i]))
			return true;
	return false;
}

void
statement_write_exists(const Merge *merge, const char *table, Buffer *sql)
{
	buffer_printf(sql, "EXISTS (SELECT FROM %s s WHERE ", table);
	key_write_match(merge->key, sql);
	buffer_printf(sql, ")");
}

void
statement_write_unwanted(const Merge *merge, Buffer *sql)
{
	buffer_printf(sql, "NOT EXISTS (SELECT FROM (SELECT ");
	key_write_names(merge->key, "", sql);
	buffer_printf(sql, " FROM %s UNION ALL SELECT ", merge->rows);
	key_write_names(merge->key, "", sql);
	buffer_printf(sql, " FROM %s) s WHERE ", merge->aside);
	key_write_match(merge->key, sql);
	buffer_printf(sql, ")");
}

/* Append the input's columns, each after the prefix, with commas. */
static void
write_given(const Merge *merge, const char *prefix, Buffer *sql)
{
	const char *comma = "";

	for (int i = 0; i < merge->target->ncolumns; i++)
	{
		if (!merge->columns[i].is_given)
			continue;
		buffer_printf(sql, "%s%s%s", comma, prefix,
					  merge->target->columns[i].quoted_name);
		comma = ", ";
	}
}

/* Append a query for the staged rows "s" that the statement takes. */
static void
write_staged(const Statement *statement, const Merge *merge, Buffer *sql)
{
	buffer_printf(sql, "SELECT " PLACE);
	for (int i = 0; i < merge->target->ncolumns; i++)
		if (merge->columns[i].is_known)
			buffer_printf(sql, ", %s", merge->target->columns[i].quoted_name);
	buffer_printf(sql, " FROM %s s WHERE true", merge->rows);
	if (statement->last != 0)
		buffer_printf(sql,
					  " AND " PLACE " OPERATOR(pg_catalog.>) %" PRIu64
					  " AND " PLACE " OPERATOR(pg_catalog.<=) %" PRIu64,
					  statement->after, statement->last);
}

/*
 * Append the condition that "s" and "t" have the same bytes in a foreign key.
 */
static void
write_same_reference(const Key *key, Buffer *sql)
{
	buffer_printf(sql, " AND pg_catalog.record_image_eq(ROW(");
	key_write_names(key, "t.", sql);
	buffer_printf(sql, "), ROW(");
	key_write_names(key, "s.", sql);
	buffer_printf(sql, "))");
}

/*
 * Append a query for the staged rows that are new or, in a sequel, have
 * strayed.  A null key never matches, so its row is new only the first time.
 */
static void
write_absent(const Statement *statement, const Merge *merge, Buffer *sql)
{
	const Key *keys = merge->foreign.keys.items;

	write_staged(statement, merge, sql);
	buffer_printf(sql, " AND NOT EXISTS (SELECT FROM %s%s t WHERE ",
				  merge->target->only, merge->target->name);
	key_write_match(merge->key, sql);
	for (size_t i = 0; statement->is_sequel && i < merge->foreign.keys.count;
		 i++)
		if (may_have_acted(statement->group, merge, &keys[i]) &&
			merge_knows_key(merge, &keys[i]))
			write_same_reference(&keys[i], sql);
	buffer_printf(sql, ")%s", statement->is_sequel ? " AND " : "");
	if (statement->is_sequel)
		key_write_counts(merge->key, sql);

	/* Otherwise, the absence of a row may well be the trigger's own work. */
	if (statement->is_sequel && merge->has_before_insert &&
		!is_exposed(statement->group, merge))
		buffer_printf(sql, " AND false");
}

/* Does the statement delete rows of this table? */
static bool
deletes(const Statement *statement, const Merge *merge)
{
	return merge->deletes && statement->last == 0 && !statement->is_sequel;
}

/*
 * Must the statement count the rows whose key a trigger has changed?  It would
 * have deleted those first, as rows that the input lacks.
 */
static bool
watches_keys(const Statement *statement, const Merge *merge)
{
	return deletes(statement, merge) && merge->has_before_insert;
}

/* Does the statement have an UPDATE of this table? */
static bool
has_update(const Statement *statement, const Merge *merge)
{
	return picks_rows(statement, merge) && update_sets_any(merge) &&
		   !statement->is_sequel;
}

/* Append the part of WITH that updates table n's changed rows. */
static void
write_update(const Statement *statement, int n, Buffer *sql)
{
	const Merge *merge = statement->group.loads[n].merge;

	buffer_printf(sql, "updated_%d AS (UPDATE %s%s t", n, merge->target->only,
				  merge->target->name);
	update_write_assignments(merge, "s", sql);
	buffer_printf(sql, " FROM (");
	write_staged(statement, merge, sql);
	buffer_printf(sql, ") s WHERE ");
	key_write_match(merge->key, sql);
	buffer_printf(sql, " AND CASE WHEN ");
	update_write_differs(merge, "s", sql);
	buffer_printf(sql, " THEN %s END RETURNING 0), ",
				  is_hasty(statement, merge) ? "true" : MARK_ROW);
}

/* Append the ON CONFLICT clause, if any; a deferrable key can have none. */
static void
write_on_conflict(const Statement *statement, const Merge *merge, Buffer *sql)
{
	Remedy remedy = merge->options->on_conflict;

	if (remedy <= REMEDY_ERROR || is_hasty(statement, merge) ||
		(remedy == REMEDY_UPDATE && merge->key->is_deferrable))
		return;
	buffer_printf(sql, " ON CONFLICT");
	if (merge->key != NULL)
	{
		buffer_printf(sql, " (");
		key_write_names(merge->key, "", sql);
		buffer_printf(sql, ")");
	}
	buffer_printf(sql, " DO %s", update_sets_any(merge) ? "UPDATE" : "NOTHING");
	if (!update_sets_any(merge))
		return;
	update_write_assignments(merge, "excluded", sql);
	buffer_printf(sql, " WHERE CASE WHEN ");
	update_write_differs(merge, "excluded", sql);
	buffer_printf(sql, " THEN " MARK_CONFLICT " END");
}

/*
 * Append the part of WITH that inserts table n's rows, in the input's order if
 * that may matter.  As in COPY, the input's values override an identity
 * column's own.
 */
static void
write_insert(const Statement *statement, int n, Buffer *sql)
{
	const Merge *merge = statement->group.loads[n].merge;
	bool hasty = is_hasty(statement, merge);

	buffer_printf(sql, "inserted_%d (" PLACE ") AS (INSERT INTO %s AS t (", n,
				  merge->target->name);
	write_given(merge, "", sql);
	buffer_printf(sql, ") OVERRIDING SYSTEM VALUE SELECT ");
	write_given(merge, "s.", sql);
	buffer_printf(sql, " FROM (");
	if (picks_rows(statement, merge) || statement->is_sequel)
		write_absent(statement, merge, sql);
	else
		write_staged(statement, merge, sql);
	if (!hasty || merge->order_shows)
		buffer_printf(sql, " ORDER BY 1 OFFSET 0");
	buffer_printf(sql, ") s WHERE %s", hasty ? "true" : MARK_ROW);
	write_on_conflict(statement, merge, sql);
	buffer_printf(sql, " RETURNING %s", hasty ? "1" : MARKER);
	if (watches_keys(statement, merge))
	{
		buffer_printf(sql, ", ");
		key_write_names(merge->key, "t.", sql);
	}
	buffer_printf(sql, "), ");
}

/* Append all of table n's parts of WITH, each with a comma after it. */
static void
write_parts(const Statement *statement, int n, Buffer *sql)
{
	const Merge *merge = statement->group.loads[n].merge;

	if (deletes(statement, merge))
	{
		buffer_printf(sql, "deleted_%d AS (DELETE FROM %s%s t WHERE ", n,
					  merge->target->only, merge->target->name);
		statement_write_unwanted(merge, sql);
		buffer_printf(sql, " RETURNING 0), ");
	}
	if (has_update(statement, merge))
		write_update(statement, n, sql);
	write_insert(statement, n, sql);
	if (merge->options->on_conflict == REMEDY_SKIP && statement->last == 0)
	{
		buffer_printf(sql, "skipped_%d AS (", n);
		aside_write_duplicates(merge, sql);
		buffer_printf(sql,
					  " WHERE NOT EXISTS (SELECT FROM inserted_%d t "
					  "WHERE t." PLACE EQ "s." PLACE ")), ",
					  n);
	}
}

/*
 * Append a row of the result, with the count of a part of WITH or, if "part" is
 * NULL, with 0.  A part runs when it is first counted, and then no row is at
 * hand any more.
 */
static void
write_count(const char *part, int n, const char *condition, Buffer *sql)
{
	if (part == NULL)
		buffer_printf(sql, "(0, 0), ");
	else
		buffer_printf(sql,
					  "((SELECT pg_catalog.count(*) FROM %s_%d s %s), %s), ",
					  part, n, condition, SET_MARKER("0"));
}

/* Append the row of the result for table n's COUNT_CHANGED_KEYS. */
static void
write_changed_keys(const Statement *statement, int n, Buffer *sql)
{
	const Merge *merge = statement->group.loads[n].merge;
	Buffer condition = {0};

	if (!watches_keys(statement, merge))
	{
		write_count(NULL, n, "", sql);
		return;
	}
	buffer_printf(&condition, "WHERE ");
	key_write_counts(merge->key, &condition);
	buffer_printf(&condition, " AND NOT EXISTS (SELECT FROM %s t WHERE ",
				  merge->rows);
	key_write_match(merge->key, &condition);
	buffer_printf(&condition, ")");
	write_count("inserted", n, condition.data, sql);
	buffer_free(&condition);
}

void
statement_write(const Statement *statement, Buffer *sql)
{
	Group group = statement->group;

	buffer_printf(sql, "WITH ");
	for (int n = 0; n < group.count; n++)
		write_parts(statement, n, sql);
	sql->len -= strlen(", ");

	buffer_printf(sql, " VALUES ");
	for (int n = 0; n < group.count; n++)
		write_count(deletes(statement, group.loads[n].merge) ? "deleted" : NULL,
					n, "", sql);
	for (int n = 0; n < group.count; n++)
	{
		const Merge *merge = group.loads[n].merge;
		bool hasty = is_hasty(statement, merge);

		/* To find the new rows is quicker while the old ones are untouched. */
		write_count(hasty ? "inserted" : NULL, n, "", sql);
		write_count(has_update(statement, merge) ? "updated" : NULL, n, "",
					sql);
		write_count(hasty ? NULL : "inserted", n,
					"WHERE " PLACE " OPERATOR(pg_catalog.>) 0", sql);
		write_count(update_sets_any(merge) ? "inserted" : NULL, n,
					"WHERE " PLACE " OPERATOR(pg_catalog.<) 0", sql);
		write_changed_keys(statement, n, sql);
	}
	sql->data[sql->len -= strlen(", ")] = '\0';
}

bool
statement_find_strays(Group group, bool others_wrote, bool *found,
					  LoadError *err)
{
	Statement sequel = {group, WAY_GUARDED, .is_sequel = true};
	bool ok = true;

	*found = false;
	for (int n = 0; ok && !*found && n < group.count; n++)
	{
		const Merge *merge = group.loads[n].merge;
		Buffer sql = {0};
		PGresult *count;

		if (!others_wrote && !is_exposed(group, merge))
			continue;
		buffer_printf(&sql, "SELECT pg_catalog.count(*) FROM (");
		write_absent(&sequel, merge, &sql);
		buffer_printf(&sql, ") s");
		count = connection_query(merge->leader, sql.data, 0, NULL, err);
		ok = count != NULL;
		*found = ok && strcmp(PQgetvalue(count, 0, 0), "0") != 0;
		PQclear(count);
		buffer_free(&sql);
	}
	return ok;
}
