/*
 * staging.c
 *	  Give a table a staging table, which a method then loads in its place.
 *
 * The staging table has the target's columns under the same numbers, so that
 * one reader serves both, and after them the stamps.  A column that the input
 * does not decide is a mere placeholder, and its default is left to the merge.
 *
 * While it is loaded, it has the target's name, and those of its constraints
 * that are sure to judge a row alike.  So most bad rows are found as quickly as
 * in any load, and reported in the same words.
 */
#include "loader/stage/staging.h"

#include <stdio.h>
#include <stdlib.h>

#include "loader/stage/arbiter.h"
#include "loader/stage/aside.h"
#include "loader/reject/spared.h"
#include "loader/target/harmless.h"

/* clang-format off */

#define GIVEN "$2::pg_catalog.int2[]"

/*
 * Describe the columns of table $1, of which the input gives those in $2.  A
 * generated one is worth computing early if some key has it.
 */
static const char columns_sql[] =
	"SELECT CASE WHEN a.attcollation OPERATOR(pg_catalog.<>) 0 "
	"    THEN a.attcollation::pg_catalog.regcollation END, "
	"  CASE WHEN a.attidentity" EQ "'' THEN pg_catalog.pg_get_expr(d.adbin, $1) "
	"    ELSE pg_catalog.format('pg_catalog.nextval(%L)', pg_catalog.pg_get_serial_sequence("
	       TABLE_ROOT("$1") "::pg_catalog.regclass::pg_catalog.text, a.attname)) END, "
	   CALLS_ONLY("d.adbin", CLOCK_FUNCTIONS) ", a.attidentity" EQ "'a', "
	"  a.attgenerated" EQ "'s' AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend "
	"    WHERE classid" EQ "'pg_catalog.pg_attrdef'::pg_catalog.regclass "
	"    AND objid" EQ "d.oid AND refobjid" EQ "$1 "
	"    AND NOT refobjsubid" EQ "ANY (pg_catalog.array_append(" GIVEN ", a.attnum))) "
	"  AND (EXISTS (SELECT FROM pg_catalog.pg_index "
	"      WHERE indrelid" EQ "$1 AND indisunique AND a.attnum" EQ "ANY (indkey)) "
	"    OR EXISTS (SELECT FROM pg_catalog.pg_constraint "
	"      WHERE conrelid" EQ "$1 AND contype" EQ "'f' AND a.attnum" EQ "ANY (conkey))) "
	"FROM pg_catalog.pg_attribute a LEFT JOIN pg_catalog.pg_attrdef d "
	"  ON d.adrelid" EQ "a.attrelid AND d.adnum" EQ "a.attnum "
	"WHERE a.attrelid" EQ "$1::pg_catalog.oid AND a.attnum OPERATOR(pg_catalog.>) 0 "
	"ORDER BY a.attnum";

/*
 * Those of its CHECK constraints that read no other columns, and nothing else.
 */
static const char checks_sql[] =
	"SELECT pg_catalog.format('CONSTRAINT %I %s', conname, pg_catalog.pg_get_constraintdef(k.oid)) "
	"FROM pg_catalog.pg_constraint k WHERE conrelid" EQ "$1 AND contype" EQ "'c' "
	"AND conkey OPERATOR(pg_catalog.<@) " GIVEN " AND " CALLS_ONLY("conbin", CLOCK_FUNCTIONS);

/* Has it, or a partition, a user's trigger with these bits in its type? */
#define HAS_TRIGGER(bits) \
	"EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid" EQ "ANY " TABLE_TREE \
	"  AND NOT tgisinternal AND tgenabled OPERATOR(pg_catalog.<>) 'D' " \
	"  AND (tgtype OPERATOR(pg_catalog.&) " bits "::pg_catalog.int2)" EQ bits ")"

static const char facts_sql[] =
	"SELECT " HAS_TRIGGER("7") ", " HAS_TRIGGER("19") ", " HAS_TRIGGER("4") ", "
	"pg_catalog.current_setting('search_path')";

/* clang-format on */

/* The result columns of columns_sql. */
enum
{
	COLUMN_COLLATION,
	COLUMN_EXPRESSION,
	COLUMN_IS_HARMLESS,
	COLUMN_IS_FIXED,
	COLUMN_IS_GENERATED_EARLY
};

/* The result columns of facts_sql. */
enum
{
	FACT_BEFORE_INSERT,
	FACT_BEFORE_UPDATE,
	FACT_ANY_INSERT,
	FACT_SEARCH_PATH
};

Stamping
staging_choose_stamps(const TableLoad *load)
{
	const LoadOptions *options = load->run->options;
	Stamping stamping = {.first_file = load->first_file};

	if (!load->is_staged)
		return stamping;
	stamping.stamps[stamping.count++] = STAMP_PLACE;

	/* Without these options, no row is skipped once it is staged. */
	if (!options_merge(options) && options->max_errors == 0)
		return stamping;
	if (options->reject_file != NULL)
		stamping.stamps[stamping.count++] = STAMP_TEXT;
	if (options->reject_rows != NULL)
		stamping.stamps[stamping.count++] = STAMP_WRITTEN;
	return stamping;
}

/* Make the state of a table's merge, as far as that takes no query. */
static Merge *
create_merge(TableLoad *load)
{
	Merge *merge = memory_alloc(1, sizeof(Merge));
	const LoadOptions *options = load->run->options;

	*merge = (Merge){
		.load = load,
		.options = options,
		.leader = load->run->leader,
		.target = load->target,
		.columns = memory_alloc(load->target->ncolumns, sizeof(MergeColumn)),
		.stamping = staging_choose_stamps(load),
		.deletes = options->sync,
		.is_emptied = options->dry_run && options->truncate};
	snprintf(merge->rows, sizeof(merge->rows), "pg_temp.bulkfill_rows_%d",
			 load->first_file);
	snprintf(merge->aside, sizeof(merge->aside), "pg_temp.bulkfill_aside_%d",
			 load->first_file);
	return merge;
}

/* Find out about the target's triggers, and note the search path. */
static bool
read_facts(Merge *merge, LoadError *err)
{
	PGresult *facts = connection_query(
		merge->leader, facts_sql, 1, &TEXT_PARAM(merge->target->oid_text), err);

	if (facts == NULL)
		return false;
	merge->has_before_insert = *PQgetvalue(facts, 0, FACT_BEFORE_INSERT) == 't';
	merge->has_before_update = *PQgetvalue(facts, 0, FACT_BEFORE_UPDATE) == 't';
	merge->order_shows = *PQgetvalue(facts, 0, FACT_ANY_INSERT) == 't';
	merge->search_path = memory_strdup(PQgetvalue(facts, 0, FACT_SEARCH_PATH));
	PQclear(facts);
	return true;
}

/*
 * Fill in column i of the merge, and append its definition.  "facts" is the
 * result of columns_sql.  Clears *constrained if its value may not be the one
 * that the target would get.
 */
static void
define_column(Merge *merge, const PGresult *facts, int i, bool *constrained,
			  Buffer *sql)
{
	const Column *column = &merge->target->columns[i];
	const Source *source = reader_first_source(merge->load->reader);
	const char *expression = PQgetvalue(facts, i, COLUMN_EXPRESSION);
	bool is_given = source->field_of_column[i] >= 0;

	merge->order_shows |= !is_given && !column->generated &&
						  merge->target->input_columns[i].has_default;
	merge->columns[i] = (MergeColumn){
		is_given,
		is_given || *PQgetvalue(facts, i, COLUMN_IS_GENERATED_EARLY) == 't',
		*PQgetvalue(facts, i, COLUMN_IS_FIXED) == 't'};
	buffer_printf(sql, "%s %s", column->quoted_name,
				  merge->columns[i].is_known ? column->type_name
											 : "pg_catalog.bool");
	if (!merge->columns[i].is_known)
		return;
	if (!PQgetisnull(facts, i, COLUMN_COLLATION))
		buffer_printf(sql, " COLLATE %s",
					  PQgetvalue(facts, i, COLUMN_COLLATION));
	if (!is_given)
		buffer_printf(sql, " GENERATED ALWAYS AS (%s) STORED", expression);
	else if (!source->asks_defaults || expression[0] == '\0')
		return;
	else if (merge->options->dry_run &&
			 *PQgetvalue(facts, i, COLUMN_IS_HARMLESS) != 't')
		*constrained = false;
	else
		buffer_printf(sql, " DEFAULT (%s)", expression);
}

/* Append the constraints that can be checked in the staging table. */
static bool
define_checks(const Merge *merge, Buffer *sql, LoadError *err)
{
	PGresult *checks = merge_ask_with_given(merge, checks_sql, err);

	for (int i = 0; i < PQntuples(checks); i++)
		buffer_printf(sql, ", %s", PQgetvalue(checks, i, 0));
	PQclear(checks);
	return checks != NULL;
}

/* Fill in merge->columns, and write the statements that make the table. */
static bool
define_table(Merge *merge, Buffer *sql, LoadError *err)
{
	const Table *target = merge->target;
	PGresult *facts = merge_ask_with_given(merge, columns_sql, err);

	/* A trigger may mend a row before it is checked. */
	bool constrained = !merge->has_before_insert && !merge->has_before_update;

	if (facts == NULL)
		return false;
	buffer_printf(sql, "CREATE TEMP TABLE %s (", target->quoted_relname);
	for (int i = 0; i < target->ncolumns; i++)
	{
		define_column(merge, facts, i, &constrained, sql);
		if (constrained && merge->columns[i].is_given &&
			target->columns[i].not_null)
			buffer_printf(sql, " NOT NULL");
		buffer_printf(sql, ", ");
	}
	PQclear(facts);
	for (int i = 0; i < merge->stamping.count; i++)
		buffer_printf(sql, "%s%s pg_catalog.%s", i > 0 ? ", " : "",
					  merge_stamp_name(merge->stamping.stamps[i]),
					  merge->stamping.stamps[i] == STAMP_PLACE ? "int8"
															   : "bytea");
	if (constrained && !define_checks(merge, sql, err))
		return false;
	buffer_printf(sql, ") USING heap ON COMMIT DROP");
	return true;
}

/*
 * Set the search path to the session's own.  With "hiding", temporary tables
 * come last in it, so that the target's name still means the target.
 */
static bool
set_search_path(const Merge *merge, bool hiding, LoadError *err)
{
	const char *own = merge->search_path;
	Buffer path = {0};
	PGresult *result;

	buffer_printf(&path, "%s%s%s", own, hiding && own[0] != '\0' ? ", " : "",
				  hiding ? "pg_temp" : "");
	result = connection_query(
		merge->leader, "SELECT pg_catalog.set_config('search_path', $1, true)",
		1, &TEXT_PARAM(path.data), err);
	PQclear(result);
	buffer_free(&path);
	return result != NULL;
}

/* Start collecting the keys of rejected lines, which --sync must spare. */
static void
watch_rejects(Merge *merge)
{
	const Table *target = merge->target;
	bool *in_key = memory_alloc(target->ncolumns, sizeof(bool));

	for (int i = 0; i < target->ncolumns; i++)
		in_key[i] = key_has_column(merge->key, i);
	merge->load->spared =
		spared_create(target, in_key, merge->aside, merge->leader);
	free(in_key);
}

/*
 * Will a direct load build the staging table's index?  It does so almost for
 * free, whereas COPY is quicker without.
 */
static bool
indexes_early(const Merge *merge)
{
	return merge->load->run->extension.can_share;
}

/*
 * Index the staged rows of an update by their key.  That finds repeated keys,
 * and lets the joins with the target do without much memory.
 */
static bool
create_index(const Merge *merge, LoadError *err)
{
	Buffer columns = {0};
	bool ok;

	if (merge->options->on_conflict != REMEDY_UPDATE)
		return true;
	for (size_t i = 0; i < merge->key->parts.count; i++)
		buffer_printf(&columns, "%s%s%s", i > 0 ? ", " : "",
					  merge->key->parts.items[i].name,
					  merge->key->parts.items[i].collate);
	ok = connection_executef(merge->leader, err,
							 "CREATE INDEX ON %s (%s) INCLUDE (" PLACE ")",
							 merge->load->table->name, columns.data);
	buffer_free(&columns);
	return ok;
}

/* Look the staging table up, and make it the one that the method loads. */
static bool
adopt_table(TableLoad *load, LoadError *err)
{
	Buffer name = {0};
	Table *table;

	buffer_printf(&name, "pg_temp.%s", load->target->quoted_relname);
	if ((table = table_create(load->run->leader, name.data, err)) != NULL)
		load->table = table;
	buffer_free(&name);
	return table != NULL;
}

bool
staging_begin(TableLoad *load, LoadError *err)
{
	const Table *target = load->target;
	Merge *merge = load->merge = create_merge(load);
	Buffer sql = {0};
	bool ok;

	if (target->kind != 'r' && target->kind != 'p')
		return error_set(err, "cannot merge rows into %s, which is not a table",
						 target->name);
	if (target->is_distributed)
		return error_set(err,
						 "cannot merge rows into %s, which is managed by Citus",
						 target->name);
	ok = table_check_unchanged(target, merge->leader, err) &&
		 read_facts(merge, err) && define_table(merge, &sql, err) &&
		 arbiter_choose(merge, err) &&
		 keys_read_foreign(target, merge->leader, &merge->foreign, err) &&
		 set_search_path(merge, true, err) &&
		 connection_execute(merge->leader, sql.data, err) &&
		 adopt_table(load, err) &&
		 (!indexes_early(merge) || create_index(merge, err));
	buffer_free(&sql);
	if (ok && merge->deletes)
		watch_rejects(merge);
	return ok;
}

/* Store the keys that --sync must spare, or else keep it from deleting. */
static bool
spare_rejects(Merge *merge, LoadError *err)
{
	const char *doubt;

	if (!spared_store(merge->load->spared, merge->leader, &doubt, err))
		return false;
	if (doubt != NULL)
		aside_forbid_deleting(merge, doubt);
	return true;
}

bool
staging_end(TableLoad *load, LoadError *err)
{
	Merge *merge = load->merge;

	return (indexes_early(merge) || create_index(merge, err)) &&
		   connection_executef(merge->leader, err,
							   "ALTER TABLE %s RENAME TO %s", load->table->name,
							   strchr(merge->rows, '.') + 1) &&
		   set_search_path(merge, false, err) && aside_create(merge, err) &&
		   (!merge->deletes || spare_rejects(merge, err));
}

/* The server shows a row that breaks a constraint in parentheses. */
void
staging_explain(LoadError *err)
{
	const char *rest = strrchr(err->detail, ')');

	if (rest == NULL || (strcmp(err->sqlstate, SQLSTATE_NOT_NULL) != 0 &&
						 strcmp(err->sqlstate, SQLSTATE_CHECK) != 0))
		return;
	rest += strspn(rest, "). ");
	memmove(err->detail, rest, strlen(rest) + 1);
}

void
staging_free(TableLoad *load)
{
	Merge *merge = load->merge;

	if (merge == NULL)
		return;
	if (load->table != load->target)
		table_free(load->table);
	spared_free(load->spared);
	keys_free(&merge->unique);
	keys_free(&merge->foreign);
	free(merge->search_path);
	free(merge->columns);
	free(merge);
}
