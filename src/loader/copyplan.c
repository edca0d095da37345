/*
 * copyplan.c
 *	  Decide in what form the COPY method sends its rows.
 *
 * Binary spares the server its parsing.  But a value that our encoders decline
 * must go as text, which takes another statement.  So binary is only for tables
 * where no trigger or constraint could tell two statements from one.
 */
#include "loader/copyplan.h"

#include <stdlib.h>

#include "loader/plan.h"

/* Below this, asking costs more than binary saves. */
#define MIN_BINARY_BYTES (256 * 1024)

static const char facts_sql[] =
	"WITH tree AS (SELECT $1::pg_catalog.oid AS relid UNION "
	"  SELECT relid::pg_catalog.oid FROM pg_catalog.pg_partition_tree($1::pg_catalog.oid)) "
	"SELECT pg_catalog.bool_and(c.relkind" EQ "ANY ('{r,p}') AND NOT EXISTS ("
	"    SELECT FROM pg_catalog.pg_trigger t WHERE t.tgrelid" EQ "c.oid "
	"    AND (NOT t.tgisinternal OR t.tgconstrrelid" EQ
	"ANY (SELECT relid FROM tree)))) "
	"  AND pg_catalog.has_table_privilege($1::pg_catalog.oid, 'INSERT') "
	"FROM tree JOIN pg_catalog.pg_class c ON c.oid" EQ "tree.relid";

static const char types_sql[] =
	"SELECT attname, atttypid, atttypmod FROM pg_catalog.pg_attribute "
	"WHERE attrelid" EQ "$1::pg_catalog.regclass::pg_catalog.oid "
	"AND attnum OPERATOR(pg_catalog.>) 0 ORDER BY attnum";

void
copyplan_init(CopyPlan *plan, const Load *load)
{
	const PGconn *conn = connection_handle(load->leader);

	*plan = (CopyPlan){.context = plan_encode_context(load->leader)};
	plan->format = (CopyFormat){
		.table = load->table,
		.target = load->table->name,
		.encoding =
			pool_add(&plan->owned,
					 memory_strdup(PQparameterStatus(conn, "server_encoding"))),
		.defaults = PQserverVersion(conn) >= 160000 ? DEFAULTS_MARKED
													: DEFAULTS_OMITTED};
}

void
copyplan_free(CopyPlan *plan)
{
	for (int i = 0; plan->encoders != NULL && i < plan->format.table->ncolumns;
		 i++)
		encoder_free((Encoder *) plan->encoders[i]);
	pool_free(&plan->owned);
}

static void
create_encoders(CopyPlan *plan)
{
	const Table *table = plan->format.table;

	plan->types = pool_add(&plan->owned,
						   memory_alloc(table->ncolumns, sizeof(ColumnType)));
	plan->encoders =
		pool_add(&plan->owned, memory_alloc(table->ncolumns, sizeof(void *)));
	for (int i = 0; i < table->ncolumns; i++)
	{
		plan->types[i] = (ColumnType){.oid = table->columns[i].type,
									  .typmod = table->columns[i].typmod};
		plan->encoders[i] =
			encoder_create(&plan->types[i], &plan->context, false);
	}
	plan->format.encoders = plan->encoders;
}

bool
copyplan_consider_binary(CopyPlan *plan, Load *load, LoadError *err)
{
	int64_t bytes = reader_expected_bytes(load->reader);
	PGresult *result;

	/* Binary's text is in the client encoding, and ours in the database's. */
	if ((bytes >= 0 && bytes < MIN_BINARY_BYTES) ||
		plan->context.client_encoding_differs || load->options->dry_run)
		return true;
	result = connection_query(load->leader, facts_sql, 1,
							  &TEXT_PARAM(load->table->oid_text), err);
	if (result == NULL)
		return false;
	if (*PQgetvalue(result, 0, 0) == 't')
		create_encoders(plan);
	PQclear(result);
	return true;
}

static bool
types_are_unchanged(const Table *table, const PGresult *result)
{
	bool same = PQntuples(result) == table->ncolumns;

	for (int i = 0; same && i < table->ncolumns; i++)
		same = strcmp(PQgetvalue(result, i, 0), table->columns[i].name) == 0 &&
			   strtoul(PQgetvalue(result, i, 1), NULL, 10) ==
				   table->columns[i].type &&
			   strtol(PQgetvalue(result, i, 2), NULL, 10) ==
				   table->columns[i].typmod;
	return same;
}

bool
copyplan_lock_types(const CopyPlan *plan, Connection *connection,
					LoadError *err)
{
	const Table *table = plan->format.table;
	PGresult *result = NULL;
	Buffer sql = {0};
	bool ok;

	if (plan->encoders == NULL)
		return true;
	buffer_printf(&sql, "LOCK TABLE ONLY %s IN ROW EXCLUSIVE MODE",
				  table->name);
	if (connection_execute(connection, sql.data, err))
		result = connection_query(connection, types_sql, 1,
								  &TEXT_PARAM(table->name), err);
	ok = result != NULL && (types_are_unchanged(table, result) ||
							table_report_change(table, err));
	PQclear(result);
	buffer_free(&sql);
	return ok;
}
