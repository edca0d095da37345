/*
 * dryrun.c
 *	  The sink of --dry-run, which checks the rows and stores nothing.
 *
 * A dry run executes neither TRUNCATE nor COPY on the table, so their reasons
 * for refusing it are looked up in the catalog.
 */
#include "loader/dryrun.h"

#include "loader/copy/copy.h"
#include "loader/direct/direct.h"
#include "loader/merge/merge.h"
#include "loader/shard/sharded.h"
#include "loader/tablesink.h"

/*
 * Find the reasons for which the server would refuse to load table $1.  $2
 * lists the columns that the input gives, $3 is --truncate, and $4 lists all
 * the run's tables.  Each row is a SQLSTATE, a message and a detail.  The
 * reasons must agree with truncate_check_rel(), truncate_check_perms(),
 * heap_truncate_check_FKs(), DoCopy() and CopyFrom().
 */
/* clang-format off */
static const char refusals_sql[] =
	"WITH tree (relid) AS " TABLE_TREE ", "
	"t AS (SELECT * FROM pg_catalog.pg_class WHERE oid" EQ "$1) "
	"SELECT '42809', pg_catalog.format('\"%s\" is not a table', relname), '' "
	"FROM t WHERE NOT (relkind" EQ "ANY ('{r,p,f}') "
	"  OR relkind" EQ "'v' AND NOT $3 AND EXISTS ("
	"    SELECT FROM pg_catalog.pg_trigger WHERE tgrelid" EQ "$1 "
	"    AND (tgtype OPERATOR(pg_catalog.&) 68::pg_catalog.int2)" EQ "68)) "
	"UNION ALL "
	"SELECT '42501', pg_catalog.format('permission denied for table %s', relname), '' "
	"FROM t WHERE $3 AND NOT pg_catalog.has_table_privilege($1, 'TRUNCATE') "
	"  OR EXISTS (SELECT FROM pg_catalog.unnest($2::pg_catalog.int2[]) n "
	"    WHERE NOT pg_catalog.has_column_privilege($1, n, 'INSERT')) "
	"UNION ALL "
	"SELECT '42501', pg_catalog.format('permission denied for sequence %s', "
	"  s.seqrelid::pg_catalog.regclass), '' "
	"FROM pg_catalog.pg_attrdef e JOIN pg_catalog.pg_depend d ON d.objid" EQ "e.oid "
	"JOIN pg_catalog.pg_sequence s ON s.seqrelid" EQ "d.refobjid "
	"WHERE d.classid" EQ "'pg_catalog.pg_attrdef'::pg_catalog.regclass "
	"  AND d.refclassid" EQ "'pg_catalog.pg_class'::pg_catalog.regclass "
	"  AND e.adrelid" EQ "$1 AND NOT e.adnum" EQ "ANY ($2) "
	"  AND pg_catalog.pg_get_expr(e.adbin, $1) OPERATOR(pg_catalog.~) '^nextval[(]' "
	"  AND NOT pg_catalog.has_sequence_privilege(s.seqrelid, 'USAGE, UPDATE') "
	"UNION ALL "
	"SELECT '0A000', 'COPY FROM not supported with row-level security', '' "
	"WHERE pg_catalog.row_security_active($1) "
	"UNION ALL "
	"SELECT '0A000', 'cannot truncate a table referenced in a foreign key constraint', "
	"  pg_catalog.format('Table %s references %s.', "
	"    conrelid::pg_catalog.regclass, confrelid::pg_catalog.regclass) "
	"FROM pg_catalog.pg_constraint WHERE $3 AND contype" EQ "'f' "
	"  AND confrelid" EQ "ANY (TABLE tree) AND NOT conrelid" EQ "ANY ($4::pg_catalog.oid[]) "
	"  AND NOT EXISTS (SELECT FROM pg_catalog.pg_partition_ancestors(conrelid) p "
	"    WHERE p::pg_catalog.oid" EQ "ANY ($4))";
/* clang-format on */

/* Check that the load could start, without the locks that starting takes. */
static bool
admit(TableLoad *load, LoadError *err)
{
	Buffer given = {0};
	PGresult *result;
	bool ok;

	input_list_attnums(load->reader, load->table, true, &given);
	result = connection_query(
		load->run->leader, refusals_sql, 4,
		(Param[]){TEXT_PARAM(load->table->oid_text), TEXT_PARAM(given.data),
				  BOOL_PARAM(load->run->options->truncate),
				  TEXT_PARAM(load->run->targets.data)},
		err);
	ok = result != NULL && PQntuples(result) == 0;
	if (result != NULL && !ok)
	{
		error_set(err, "%s", PQgetvalue(result, 0, 1));
		error_detail(err, "%s", PQgetvalue(result, 0, 2));
		error_sqlstate(err, PQgetvalue(result, 0, 0));
	}
	PQclear(result);
	buffer_free(&given);
	return ok;
}

/* A dry run has no rows to compare. */
static bool
check(TableLoad *load, LoadError *err)
{
	(void) load, (void) err;
	return true;
}

static const Methods trial_methods = {&direct_trial_method,
									  &sharded_trial_method, &copy_trial_method,
									  &parallel_copy_trial_method};

const Sink dry_run_sink = {
	.methods = &trial_methods,
	.staging_methods = &storing_methods,
	.admit = admit,
	.check = check,
	.merge = merge_foresee,
};
