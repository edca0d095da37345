/*
 * update.c
 *	  Which columns a merge's update sets, and whether that would change a row.
 */
#include "loader/merge/update.h"

#include "pagebuild/types/oids.h"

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

bool
update_sets_any(const Merge *merge)
{
	for (int i = 0; merge->options->on_conflict == REMEDY_UPDATE &&
					i < merge->target->ncolumns;
		 i++)
		if (is_updated(merge, i))
			return true;
	return false;
}

void
update_write_assignments(const Merge *merge, const char *other, Buffer *sql)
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

/*
 * Do a column's values have the same bytes just if they are equal?  Where that
 * is so, return the COLLATE clause that it takes, which may be empty.
 */
static const char *
find_exact_comparison(const Column *column)
{
	switch (column->type)
	{
		case OID_BOOL:
		case OID_INT2:
		case OID_INT4:
		case OID_INT8:
		case OID_DATE:
		case OID_TIME:
		case OID_TIMESTAMP:
		case OID_TIMESTAMPTZ:
		case OID_UUID:
		case OID_BYTEA:
			return "";
		case OID_NUMERIC: /* with a fixed scale, 1.0 cannot stand beside 1.00 */
			return column->typmod >= 0 ? "" : NULL;
		case OID_TEXT:
		case OID_VARCHAR:
			return " COLLATE pg_catalog.\"C\"";
		default:
			return NULL;
	}
}

/* Append a row of those updated columns that have no exact comparison. */
static void
write_inexact_row(const Merge *merge, const char *row, Buffer *sql)
{
	const Column *columns = merge->target->columns;

	buffer_printf(sql, "ROW(0");
	for (int i = 0; i < merge->target->ncolumns; i++)
		if (is_updated(merge, i) && find_exact_comparison(&columns[i]) == NULL)
			buffer_printf(sql, ", %s.%s", row, columns[i].quoted_name);
	buffer_printf(sql, ")");
}

/*
 * Comparing the images of rows serves every type, but it has to form those
 * rows.  So the types' own operators are used wherever they tell the same.
 */
void
update_write_differs(const Merge *merge, const char *other, Buffer *sql)
{
	bool has_inexact = false;

	buffer_printf(sql, "(false");
	for (int i = 0; i < merge->target->ncolumns; i++)
	{
		const char *name = merge->target->columns[i].quoted_name;
		const char *collate = find_exact_comparison(&merge->target->columns[i]);

		if (!is_updated(merge, i))
			continue;
		has_inexact |= collate == NULL;
		if (collate != NULL)
			buffer_printf(sql,
						  " OR COALESCE(t.%s OPERATOR(pg_catalog.<>) %s.%s%s, "
						  "t.%s IS NOT NULL OR %s.%s IS NOT NULL)",
						  name, other, name, collate, name, other, name);
	}
	if (has_inexact)
	{
		buffer_printf(sql, " OR pg_catalog.record_image_ne(");
		write_inexact_row(merge, "t", sql);
		buffer_printf(sql, ", ");
		write_inexact_row(merge, other, sql);
		buffer_printf(sql, ")");
	}
	buffer_printf(sql, ")");
}
