/*
 * copyplan.c
 *	  Decide in what form the COPY method sends its rows.
 *
 * Binary spares the server its parsing.  But a value that our encoders decline
 * must go as text, which takes another statement.  So binary is only for tables
 * where no trigger, constraint or default could tell two statements from one.
 */
#include "loader/copy/copyplan.h"

#include <stdlib.h>

#include "loader/target/blame.h"
#include "loader/target/harmless.h"

/* For less input than this, asking the server costs more than binary saves. */
#define MIN_BINARY_BYTES (256 * 1024)

/* clang-format off */

/*
 * May table $1 be sent in binary?  It and its partitions must be ordinary or
 * partitioned tables, with no user's trigger and no foreign key among
 * themselves.  Defaults and constraints may call only harmless functions, no
 * column may be of a domain, and we must have INSERT on the whole table.
 */
static const char facts_sql[] =
	"WITH tree (relid) AS " TABLE_TREE ", "
	"expressions (e) AS ("
	"  SELECT adbin FROM pg_catalog.pg_attrdef WHERE adrelid" EQ "$1 UNION ALL "
	"  SELECT conbin FROM pg_catalog.pg_constraint "
	"  WHERE conrelid" EQ "ANY (TABLE tree) AND conbin IS NOT NULL) "
	"SELECT pg_catalog.bool_and(c.relkind" EQ "ANY ('{r,p}') AND NOT EXISTS ("
	"    SELECT FROM pg_catalog.pg_trigger t WHERE t.tgrelid" EQ "c.oid "
	"    AND (NOT t.tgisinternal OR t.tgconstrrelid" EQ "ANY (TABLE tree)))) "
	"  AND pg_catalog.has_table_privilege($1, 'INSERT') "
	"  AND NOT EXISTS (SELECT FROM expressions WHERE NOT "
	     CALLS_ONLY("e", CLOCK_FUNCTIONS "," GENERATOR_FUNCTIONS) ") "
	"  AND NOT EXISTS (SELECT FROM pg_catalog.pg_attribute a "
	"    JOIN pg_catalog.pg_type t ON t.oid" EQ "a.atttypid "
	"    WHERE a.attrelid" EQ "$1 AND t.typtype" EQ "'d') "
	"FROM tree JOIN pg_catalog.pg_class c ON c.oid" EQ "tree.relid";

/* Has table $1 a foreign key to itself that is not initially deferred? */
static const char self_reference_sql[] =
	"SELECT FROM pg_catalog.pg_constraint "
	"WHERE conrelid" EQ "$1 AND confrelid" EQ "$1 AND NOT condeferred";

static const char may_run_blocks_sql[] =
	"SELECT pg_catalog.has_language_privilege(oid, 'USAGE') "
	"FROM pg_catalog.pg_language WHERE lanname" EQ "'plpgsql'";

/* List the NOT NULL columns of table $1, unless a trigger might fill them. */
static const char not_nulls_sql[] =
	"SELECT attnum FROM pg_catalog.pg_attribute "
	"WHERE attrelid" EQ "$1 AND attnum OPERATOR(pg_catalog.>) 0 AND attnotnull "
	"AND NOT EXISTS (SELECT FROM pg_catalog.pg_trigger "
	"  WHERE tgrelid" EQ "ANY " TABLE_TREE " AND " FIRES_BEFORE_NEW_ROW ")";
/* clang-format on */

void
copyplan_init(CopyPlan *plan, const TableLoad *load)
{
	*plan = (CopyPlan){.form = copyrows_form(load->table, load->run->leader),
					   .context = input_encode_context(load->run->leader)};
}

void
copyplan_free(CopyPlan *plan)
{
	for (int i = 0; plan->encoders != NULL && i < plan->form.table->ncolumns;
		 i++)
		encoder_free((Encoder *) plan->encoders[i]);
	allocations_free(&plan->owned);
}

/*
 * Create the encoders for each column's text.  A type that has none gets NULL.
 */
static void
create_encoders(CopyPlan *plan)
{
	const Table *table = plan->form.table;

	plan->types = allocations_add(
		&plan->owned, memory_alloc(table->ncolumns, sizeof(ColumnType)));
	plan->encoders = allocations_add(
		&plan->owned, memory_alloc(table->ncolumns, sizeof(void *)));
	for (int i = 0; i < table->ncolumns; i++)
	{
		plan->types[i] = (ColumnType){.oid = table->columns[i].type,
									  .typmod = table->columns[i].typmod};
		plan->encoders[i] =
			encoder_create(&plan->types[i], &plan->context, FORM_TEXT);
	}
}

bool
copyplan_consider_binary(CopyPlan *plan, TableLoad *load, LoadError *err)
{
	int64_t bytes = reader_expected_bytes(load->reader);
	PGresult *result;

	/*
	 * Keep to text if the input is small, or if the encodings differ: the
	 * server reads binary's strings in the client encoding, and ours are in the
	 * database's.
	 */
	if ((bytes >= 0 && bytes < MIN_BINARY_BYTES) ||
		plan->context.client_encoding_differs)
		return true;
	result = connection_query(load->run->leader, facts_sql, 1,
							  &TEXT_PARAM(load->table->oid_text), err);
	if (result == NULL)
		return false;
	if (*PQgetvalue(result, 0, 0) == 't')
	{
		create_encoders(plan);
		plan->form.encoders = plan->encoders;
	}
	PQclear(result);
	return true;
}

bool
copyplan_prepare_to_skip(CopyPlan *plan, const TableLoad *load, LoadError *err)
{
	const Table *table = load->table;
	Param oid = TEXT_PARAM(table->oid_text);
	PGresult *result;

	if (load->options.max_errors == 0)
		return true;
	if ((result = connection_query(load->run->leader, self_reference_sql, 1,
								   &oid, err)) == NULL)
		return false;
	plan->refers_to_itself = PQntuples(result) > 0;
	PQclear(result);

	if (table->may_share &&
		!connection_ask(load->run->leader, may_run_blocks_sql, NULL,
						&plan->judges_values, err))
		return false;
	if (plan->judges_values && plan->encoders == NULL)
		create_encoders(plan);
	plan->default_trials =
		blame_list_default_trials(table, load->run->leader, &plan->owned, err);
	return plan->default_trials != NULL;
}

bool
copyplan_lock_types(const CopyPlan *plan, Connection *connection,
					LoadError *err)
{
	const Table *table = plan->form.table;

	return plan->encoders == NULL ||
		   (connection_executef(connection, err,
								"LOCK TABLE ONLY %s IN ROW EXCLUSIVE MODE",
								table->name) &&
			table_check_unchanged(table, connection, err));
}

/* A foreign partition may take a null, whatever its parent says. */
bool
copyplan_find_not_nulls(CopyPlan *plan, Connection *connection, LoadError *err)
{
	const Table *table = plan->form.table;
	PGresult *result;

	if (!plan->judges_values || table->is_sharded != table->is_distributed)
		return true;
	result = connection_query(connection, not_nulls_sql, 1,
							  &TEXT_PARAM(table->oid_text), err);
	plan->forbids_null = allocations_add(
		&plan->owned, memory_alloc(table->ncolumns, sizeof(bool)));
	for (int i = 0; i < PQntuples(result); i++)
		plan->forbids_null[strtol(PQgetvalue(result, i, 0), NULL, 10) - 1] =
			true;
	PQclear(result);
	return result != NULL;
}
