/*
 * duplicates.c
 *	  Set aside staged rows whose key another row has.
 */
#include "loader/merge/duplicates.h"

#include "loader/stage/aside.h"

/* Set aside the rows that meet the condition, and free that. */
static bool
drop(Merge *merge, Buffer *condition, LoadError *err)
{
	bool ok =
		aside_move(merge, condition->data, (Reason){SKIP_DUPLICATE, "", "", ""},
				   &merge->load->summary.skipped, err);

	buffer_free(condition);
	return ok;
}

bool
duplicates_drop_repeats(Merge *merge, const Key *key, LoadError *err)
{
	Buffer sql = {0};

	buffer_printf(&sql, "EXISTS (SELECT FROM (SELECT ");
	for (size_t i = 0; i < key->parts.count; i++)
		buffer_printf(&sql, "s.%s%s AS %s, ", key->parts.items[i].name,
					  key->parts.items[i].collate, key->parts.items[i].name);
	buffer_printf(&sql,
				  "pg_catalog.%s(" PLACE ") AS " PLACE " FROM %s s WHERE ",
				  merge->options->on_conflict == REMEDY_UPDATE ? "max" : "min",
				  merge->rows);
	key_write_counts(key, &sql);
	for (size_t i = 0; i < key->parts.count; i++)
		buffer_printf(&sql, "%s %zu", i > 0 ? "," : " GROUP BY", i + 1);
	buffer_printf(&sql,
				  " HAVING pg_catalog.count(*) OPERATOR(pg_catalog.>) 1) t "
				  "WHERE t." PLACE " OPERATOR(pg_catalog.<>) s." PLACE " AND ");
	key_write_match(key, &sql);
	buffer_printf(&sql, ")");
	return drop(merge, &sql, err);
}

bool
duplicates_drop_present(Merge *merge, const Key *key, LoadError *err)
{
	Buffer sql = {0};

	if (merge->is_emptied)
		return true;
	buffer_printf(&sql, "EXISTS (SELECT FROM %s%s t WHERE ",
				  merge->target->only, merge->target->name);
	key_write_match(key, &sql);
	buffer_printf(&sql, ")");
	return drop(merge, &sql, err);
}
