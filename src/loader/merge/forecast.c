/*
 * forecast.c
 *	  Count what a merge would do, for a dry run.
 *
 * Without running the statement, only the keys that consist of the input's
 * columns can be judged, and no trigger's work.
 */
#include "loader/merge/forecast.h"

#include <stdlib.h>

#include "loader/merge/duplicates.h"
#include "loader/merge/statement.h"
#include "loader/merge/update.h"

/* Set aside the rows that --on-conflict=skip would skip. */
static bool
foresee_skips(Merge *merge, LoadError *err)
{
	const Key *keys = merge->unique.keys.items;
	bool ok = true;

	/* A row that the table keeps out cannot keep a later one out. */
	for (int pass = 0; pass < 2; pass++)
		for (size_t i = 0; ok && i < merge->unique.keys.count; i++)
			if ((merge->key == NULL || merge->key == &keys[i]) &&
				merge_knows_key(merge, &keys[i]))
				ok = pass == 0 ? duplicates_drop_present(merge, &keys[i], err)
							   : duplicates_drop_repeats(merge, &keys[i], err);
	return ok;
}

/* Count the rows that an update would find, change and delete. */
static bool
foresee_updates(Merge *merge, LoadError *err)
{
	const Table *target = merge->target;
	Summary *summary = &merge->load->summary;
	Buffer sql = {0};
	PGresult *counts;

	buffer_printf(
		&sql, "SELECT pg_catalog.count(*), pg_catalog.count(*) FILTER (WHERE ");
	update_write_differs(merge, "s", &sql);
	buffer_printf(&sql, "), (SELECT pg_catalog.count(*) FROM %s%s t WHERE ",
				  target->only, target->name);
	if (merge->deletes)
		statement_write_unwanted(merge, &sql);
	buffer_printf(&sql, "%s) FROM %s s JOIN %s%s t ON ",
				  merge->deletes ? "" : "false", merge->rows, target->only,
				  target->name);
	key_write_match(merge->key, &sql);
	counts = connection_query(merge->leader, sql.data, 0, NULL, err);
	buffer_free(&sql);
	if (counts == NULL)
		return false;
	summary->inserted -= strtoull(PQgetvalue(counts, 0, 0), NULL, 10);
	summary->updated = strtoull(PQgetvalue(counts, 0, 1), NULL, 10);
	summary->deleted = strtoull(PQgetvalue(counts, 0, 2), NULL, 10);
	PQclear(counts);
	return true;
}

bool
forecast_counts(Merge *merge, LoadError *err)
{
	Summary *summary = &merge->load->summary;
	Remedy remedy = merge->options->on_conflict;

	if ((remedy == REMEDY_SKIP && !foresee_skips(merge, err)) ||
		(remedy == REMEDY_UPDATE &&
		 !duplicates_drop_repeats(merge, merge->key, err)))
		return false;
	summary->inserted = summary->good - summary->skipped;
	return remedy != REMEDY_UPDATE || merge->is_emptied ||
		   foresee_updates(merge, err);
}
