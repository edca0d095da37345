/*
 * partitions.c
 *	  Find the staged rows that fit no partition, all at once.
 */
#include "loader/merge/partitions.h"

#include "loader/stage/aside.h"

/*
 * Write the condition that a row fits some leaf of table $1, or null if it has
 * none.  There is no row unless $1 is partitioned or a partition, and all the
 * columns of its partition keys, on which those depend internally, are in $2.
 */
/* clang-format off */
static const char fits_sql[] =
	"SELECT (SELECT pg_catalog.string_agg(COALESCE("
	"    pg_catalog.pg_get_partition_constraintdef(relid), 'true'), ' OR ') "
	"  FROM pg_catalog.pg_partition_tree($1::pg_catalog.oid) WHERE isleaf) "
	"WHERE pg_catalog.pg_partition_root($1) IS NOT NULL AND NOT EXISTS ("
	"  SELECT FROM pg_catalog.pg_depend d JOIN pg_catalog.pg_attribute a "
	"    ON a.attrelid" EQ "d.objid AND a.attnum" EQ "d.objsubid "
	"  JOIN pg_catalog.pg_attribute own ON own.attrelid" EQ "$1 AND own.attname" EQ "a.attname "
	"  WHERE d.classid" EQ "'pg_catalog.pg_class'::pg_catalog.regclass "
	"  AND d.refobjid" EQ "d.objid AND d.deptype" EQ "'i' "
	"  AND NOT own.attnum" EQ "ANY ($2::pg_catalog.int2[]) "
	"  AND (d.objid" EQ "ANY " TABLE_TREE " OR d.objid" EQ "ANY ("
	"    SELECT pg_catalog.pg_partition_ancestors($1)::pg_catalog.oid)))";
/* clang-format on */

/* The server's error names the table, but unlike a CHECK's, no constraint. */
bool
partitions_may_explain(const Failure *failure)
{
	return !failure->merge->has_checked_partitions && !failure->origin.nested &&
		   failure->origin.constraint[0] == '\0' &&
		   strcmp(failure->error.sqlstate, SQLSTATE_CHECK) == 0;
}

/*
 * Set aside the rows that fail a condition from fits_sql, which may be empty.
 */
static bool
set_aside_misfits(Merge *merge, const char *fits, LoadError *err)
{
	const char *relname = merge->target->relname;
	Buffer condition = {0};
	Buffer message = {0};
	bool ok;

	buffer_printf(&condition, "NOT (%s)", fits[0] != '\0' ? fits : "false");
	if (merge->target->kind == 'p')
		buffer_printf(&message, "no partition of relation \"%s\" found for row",
					  relname);
	else
		buffer_printf(
			&message,
			"new row for relation \"%s\" violates partition constraint",
			relname);
	ok = aside_move(merge, condition.data,
					(Reason){SKIP_BAD, SQLSTATE_CHECK, "", message.data},
					&merge->nbad, err);
	buffer_free(&condition);
	buffer_free(&message);
	return ok;
}

bool
partitions_set_aside(Merge *merge, LoadError *err)
{
	PGresult *fits;
	bool ok;

	/* Only a leaf's own trigger runs before its bounds are checked. */
	merge->has_checked_partitions = true;
	if (merge->has_before_insert && merge->target->kind != 'p')
		return true;
	fits = merge_ask_with_given(merge, fits_sql, err);
	ok =
		fits != NULL && (PQntuples(fits) == 0 ||
						 set_aside_misfits(merge, PQgetvalue(fits, 0, 0), err));
	PQclear(fits);
	return ok;
}
