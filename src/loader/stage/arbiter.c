/*
 * arbiter.c
 *	  Choose the unique key by which a merge tells that two rows are the same.
 */
#include "loader/stage/arbiter.h"

#include <stdlib.h>

#include "loader/display/progress.h"

/*
 * Count the indexes of table $1 and its partitions on which rows can conflict,
 * and those of them that are not among its plain keys.  Name a deferrable one.
 */
/* clang-format off */
static const char conflicts_sql[] =
	"SELECT pg_catalog.count(*), pg_catalog.count(*) FILTER (WHERE indisexclusion "
	"  OR indpred IS NOT NULL OR indexprs IS NOT NULL "
	"  OR indrelid OPERATOR(pg_catalog.<>) $1 AND NOT c.relispartition), "
	"  pg_catalog.min(c.relname) FILTER (WHERE NOT indimmediate) "
	"FROM pg_catalog.pg_index JOIN pg_catalog.pg_class c ON c.oid" EQ "indexrelid "
	"WHERE indrelid" EQ "ANY " TABLE_TREE " AND (indisunique OR indisexclusion)";
/* clang-format on */

/*
 * Suggest --key for a key that the input has, if there is one.  Returns false.
 */
static bool
suggest_key(const Merge *merge, LoadError *err)
{
	Buffer names = {0};

	for (size_t i = 0; names.len == 0 && i < merge->unique.keys.count; i++)
	{
		const Key *key = &merge->unique.keys.items[i];

		for (size_t n = 0; merge_knows_key(merge, key) && n < key->parts.count;
			 n++)
			buffer_printf(&names, "%s%s", n > 0 ? "," : "",
						  key->parts.items[n].name);
	}
	if (names.len > 0)
		error_hint(err, "To go by a key that the input has, give --key=%s%s%s.",
				   strchr(names.data, '"') != NULL ? "'" : "", names.data,
				   strchr(names.data, '"') != NULL ? "'" : "");
	buffer_free(&names);
	return false;
}

/* Choose the key whose columns --key lists, in any order. */
static bool
choose_named(Merge *merge, LoadError *err)
{
	const Table *target = merge->target;
	bool *in_key = memory_alloc(target->ncolumns, sizeof(bool));
	bool ok = namelist_resolve_key(target, merge->options->key, in_key, err);
	bool same = false;

	for (size_t i = 0; ok && !same && i < merge->unique.keys.count; i++)
	{
		const Key *key = &merge->unique.keys.items[i];

		same = true;
		for (int column = 0; column < target->ncolumns; column++)
			same &= in_key[column] == key_has_column(key, column);
		if (same)
			merge->key = key;
	}
	free(in_key);
	if (!ok || same)
		return ok;
	error_set(err, "table %s has no unique key on (%s)", target->name,
			  merge->options->key);
	error_detail(
		err,
		"--key must name all the columns of a unique index that has no expression and no predicate.");
	return suggest_key(merge, err);
}

/* Choose the primary key. */
static bool
choose_primary(Merge *merge, LoadError *err)
{
	const Key *keys = merge->unique.keys.items;

	for (size_t i = 0; i < merge->unique.keys.count; i++)
		if (keys[i].is_primary)
		{
			merge->key = &keys[i];
			return true;
		}
	error_set(err,
			  "table %s has no primary key, to say which rows are the same",
			  merge->target->name);
	return suggest_key(merge, err);
}

/* Refuse to update by a key that the input does not have. */
static bool
check_known(const Merge *merge, LoadError *err)
{
	for (size_t i = 0; i < merge->key->parts.count; i++)
	{
		int column = merge->key->parts.items[i].column;

		if (merge->columns[column].is_known)
			continue;
		error_set(err, "the input for %s lacks column \"%s\" of key \"%s\"",
				  merge->target->name, merge->target->columns[column].name,
				  merge->key->name);
		return suggest_key(merge, err);
	}
	return true;
}

/* Does the input decide any column of any of the table's plain keys? */
static bool
input_reaches_a_key(const Merge *merge)
{
	for (size_t i = 0; i < merge->unique.keys.count; i++)
		for (int column = 0; column < merge->target->ncolumns; column++)
			if (merge->columns[column].is_known &&
				key_has_column(&merge->unique.keys.items[i], column))
				return true;
	return false;
}

/*
 * Before skipping conflicts on any key, see that there can be some.  Otherwise
 * a load that is run again would double its rows, and look as if it could not.
 */
static bool
check_conflicts_possible(const Merge *merge, LoadError *err)
{
	const Table *target = merge->target;
	PGresult *counts = connection_query(merge->leader, conflicts_sql, 1,
										&TEXT_PARAM(target->oid_text), err);
	bool ok = counts != NULL;
	Buffer text = {0};

	if (ok && (merge->key != NULL ? merge->key->is_deferrable
								  : !PQgetisnull(counts, 0, 2)))
		ok = error_set(
			err, "cannot skip conflicts on \"%s\", which is deferrable",
			merge->key != NULL ? merge->key->name : PQgetvalue(counts, 0, 2));
	if (ok && strcmp(PQgetvalue(counts, 0, 0), "0") == 0)
		ok = error_set(
			err, "table %s has no unique key, to say which rows are the same",
			target->name);
	if (ok && strcmp(PQgetvalue(counts, 0, 1), "0") == 0 &&
		!input_reaches_a_key(merge))
	{
		buffer_printf(
			&text,
			"no unique key of %s has a column of the input, so rows that are there already may be added again",
			target->name);
		progress_notice(true, text.data);
	}
	buffer_free(&text);
	PQclear(counts);
	return ok;
}

bool
arbiter_choose(Merge *merge, LoadError *err)
{
	const LoadOptions *options = merge->options;

	if (options->on_conflict <= REMEDY_ERROR)
		return true;
	if (!keys_read_unique(merge->target, merge->leader, &merge->unique, err) ||
		(options->key != NULL && !choose_named(merge, err)))
		return false;
	if (options->on_conflict == REMEDY_SKIP)
		return check_conflicts_possible(merge, err);
	return (options->key != NULL || choose_primary(merge, err)) &&
		   check_known(merge, err);
}
