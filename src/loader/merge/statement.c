/*
 * statement.c
 *	  Write and run the one statement that merges a group's staged rows.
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
#include <stdlib.h>

#include "loader/stage/aside.h"
#include "loader/server/interrupt.h"

#define MARKER_NAME "pg_temp.bulkfill_marker"
#define MARKER "pg_catalog.currval('" MARKER_NAME "')"
#define SET_MARKER(value) "pg_catalog.setval('" MARKER_NAME "', " value ")"

/*
 * Conditions that are always true.  ON CONFLICT negates the place it updates.
 */
#define MARK_ROW SET_MARKER("s." PLACE) " IS NOT NULL"
#define MARK_CONFLICT \
	SET_MARKER("OPERATOR(pg_catalog.-) " MARKER) " IS NOT NULL"

/*
 * The statement returns a row for each table with its number of deletions, and
 * then these rows for each table.
 */
enum
{
	COUNT_INSERTED_FIRST,
	COUNT_UPDATED,
	COUNT_INSERTED,
	COUNT_UPDATED_ON_CONFLICT,
	COUNT_CHANGED_KEYS,
	NUM_COUNTS
};

bool
statement_set_up(Connection *leader, LoadError *err)
{
	return connection_execute(
		leader, "CREATE SEQUENCE " MARKER_NAME " MINVALUE -9223372036854775807",
		err);
}

bool
statement_tear_down(Connection *leader, LoadError *err)
{
	return connection_execute(leader, "DROP SEQUENCE " MARKER_NAME, err);
}

/*
 * Does an update set this column?  One of the key's is left alone if that could
 * change nothing: to set it would keep out sessions that refer to the row.
 */
static bool
is_updated(const Merge *merge, int column)
{
	for (size_t i = 0; i < merge->key->parts.count; i++)
		if (merge->key->parts.items[i].column == column &&
			merge->key->parts.items[i].is_exact)
			return false;
	return merge->columns[column].is_given && !merge->columns[column].is_fixed;
}

/* Does a conflict update any column at all? */
static bool
updates(const Merge *merge)
{
	for (int i = 0; merge->options->on_conflict == REMEDY_UPDATE &&
					i < merge->target->ncolumns;
		 i++)
		if (is_updated(merge, i))
			return true;
	return false;
}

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

/* Append the columns that an update sets, as they are in a row. */
static void
write_updated_row(const Merge *merge, const char *row, Buffer *sql)
{
	buffer_printf(sql, "ROW(0");
	for (int i = 0; i < merge->target->ncolumns; i++)
		if (is_updated(merge, i))
			buffer_printf(sql, ", %s.%s", row,
						  merge->target->columns[i].quoted_name);
	buffer_printf(sql, ")");
}

/* Comparing bytes serves every type, and tells 1.0 from 1.00. */
void
statement_write_differs(const Merge *merge, const char *other, Buffer *sql)
{
	buffer_printf(sql, "pg_catalog.record_image_ne(");
	write_updated_row(merge, "t", sql);
	buffer_printf(sql, ", ");
	write_updated_row(merge, other, sql);
	buffer_printf(sql, ")");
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

/* Append a SET clause that takes its values from the row "other". */
static void
write_assignments(const Merge *merge, const char *other, Buffer *sql)
{
	const char *opening = " SET";

	for (int i = 0; i < merge->target->ncolumns; i++)
	{
		const char *name = merge->target->columns[i].quoted_name;

		if (!is_updated(merge, i))
			continue;
		buffer_printf(sql, "%s %s = %s.%s", opening, name, other, name);
		opening = ",";
	}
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
	return picks_rows(statement, merge) && updates(merge) &&
		   !statement->is_sequel;
}

/* Append the part of WITH that updates table n's changed rows. */
static void
write_update(const Statement *statement, int n, Buffer *sql)
{
	const Merge *merge = statement->group.loads[n].merge;

	buffer_printf(sql, "updated_%d AS (UPDATE %s%s t", n, merge->target->only,
				  merge->target->name);
	write_assignments(merge, "s", sql);
	buffer_printf(sql, " FROM (");
	write_staged(statement, merge, sql);
	buffer_printf(sql, ") s WHERE ");
	key_write_match(merge->key, sql);
	buffer_printf(sql, " AND CASE WHEN ");
	statement_write_differs(merge, "s", sql);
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
	buffer_printf(sql, " DO %s", updates(merge) ? "UPDATE" : "NOTHING");
	if (!updates(merge))
		return;
	write_assignments(merge, "excluded", sql);
	buffer_printf(sql, " WHERE CASE WHEN ");
	statement_write_differs(merge, "excluded", sql);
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

/* Append the whole statement. */
static void
write_statement(const Statement *statement, Buffer *sql)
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
		write_count(updates(merge) ? "inserted" : NULL, n,
					"WHERE " PLACE " OPERATOR(pg_catalog.<) 0", sql);
		write_changed_keys(statement, n, sql);
	}
	sql->data[sql->len -= strlen(", ")] = '\0';
}

/*
 * Add the statement's result to the summaries.  Fails if rows may have been
 * deleted only because a trigger had changed their keys.
 */
static bool
take_counts(Group group, const PGresult *counts, LoadError *err)
{
#define COUNT(row) strtoull(PQgetvalue(counts, row, 0), NULL, 10)
	for (int n = 0; n < group.count; n++)
	{
		Summary *summary = &group.loads[n].summary;
		int first = group.count + n * NUM_COUNTS;

		if (COUNT(n) > 0 && COUNT(first + COUNT_CHANGED_KEYS) > 0)
		{
			error_set(err, "cannot tell which rows of %s the input lacks",
					  group.loads[n].target->name);
			error_detail(err,
						 "A trigger changes the keys of the input's rows.");
			error_hint(err, "Write the keys as the table has them.");
			return false;
		}
		summary->deleted += COUNT(n);
		summary->inserted +=
			COUNT(first + COUNT_INSERTED_FIRST) + COUNT(first + COUNT_INSERTED);
		summary->updated += COUNT(first + COUNT_UPDATED) +
							COUNT(first + COUNT_UPDATED_ON_CONFLICT);
	}
#undef COUNT
	return true;
}

/* After a failure, roll back to the savepoint, and read the marker. */
static Attempt
undo(Group group, Failure *failure)
{
	Connection *leader = group.loads[0].run->leader;
	PGresult *marker = NULL;
	LoadError ignored;
	int file;

	failure->origin = connection_error_origin(leader);
	if (interrupt_check(&ignored) &&
		strcmp(failure->error.sqlstate, SQLSTATE_CANCELED) != 0 &&
		connection_execute(leader, "ROLLBACK TO attempt; RELEASE attempt",
						   &ignored))
		marker = connection_query(leader, "SELECT " MARKER, 0, NULL, &ignored);
	if (marker == NULL)
		return ATTEMPT_FATAL;
	failure->place =
		(uint64_t) llabs(strtoll(PQgetvalue(marker, 0, 0), NULL, 10));
	PQclear(marker);

	file = (int) (failure->place >> PLACE_LINE_BITS);
	for (int n = 0; failure->place != 0 && n < group.count; n++)
		if (file >= group.loads[n].first_file)
			failure->merge = group.loads[n].merge;
	return ATTEMPT_UNDONE;
}

Attempt
statement_attempt(const Statement *statement, Failure *failure)
{
	Group group = statement->group;
	const Run *run = group.loads[0].run;
	LoadError *err = &failure->error;
	bool is_trial = statement->last != 0;
	Buffer sql = {0};
	PGresult *counts;
	bool ok;

	failure->merge = NULL;
	failure->is_final = statement->is_sequel;
	if (!connection_execute(run->leader,
							"SAVEPOINT attempt; SELECT " SET_MARKER("0"), err))
		return ATTEMPT_FATAL;
	write_statement(statement, &sql);
	counts = connection_query(run->leader, sql.data, 0, NULL, err);
	buffer_free(&sql);

	/*
	 * If all the run's tables are in the group, check their deferred keys while
	 * the staged rows can still tell the line.
	 */
	if (counts == NULL ||
		(!is_trial && options_merge(run->options) &&
		 !connection_execute(run->leader, "SET CONSTRAINTS ALL IMMEDIATE",
							 err)))
	{
		PQclear(counts);
		return undo(group, failure);
	}
	ok = is_trial || take_counts(group, counts, err);
	PQclear(counts);
	return ok && connection_executef(run->leader, err, "%sRELEASE attempt",
									 is_trial ? "ROLLBACK TO attempt; " : "")
			   ? ATTEMPT_SUCCEEDED
			   : ATTEMPT_FATAL;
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

bool
statement_explain(const Statement *statement, LoadError *err)
{
	Buffer sql = {0};
	bool ok;

	buffer_printf(&sql, "EXPLAIN ");
	write_statement(statement, &sql);
	ok = connection_execute(statement->group.loads[0].run->leader, sql.data,
							err);
	buffer_free(&sql);
	return ok;
}
