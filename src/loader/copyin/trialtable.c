/*
 * trialtable.c
 *	  A temporary table with the target's name and columns, for trial COPYs.
 *
 * A trial must change nothing, so the table has no triggers and draws from no
 * sequence.  A column whose value might come from a default that is left out
 * is "unknown", and whatever depends on such a column is left out too.
 */
#include "loader/copyin/trialtable.h"

#include "loader/target/harmless.h"

/* clang-format off */

/* Each column's collation, and its default if that is safe to evaluate. */
static const char columns_sql[] =
	"SELECT CASE WHEN a.attcollation OPERATOR(pg_catalog.<>) 0 "
	"    THEN a.attcollation::pg_catalog.regcollation END, "
	"  CASE WHEN " CALLS_ONLY("e", CLOCK_FUNCTIONS) " AND a.attgenerated" EQ "'' "
	"    THEN pg_catalog.pg_get_expr(e, $1) END "
	"FROM pg_catalog.pg_attribute a "
	"LEFT JOIN pg_catalog.pg_type t ON t.oid" EQ "a.atttypid "
	"LEFT JOIN pg_catalog.pg_attrdef d "
	"  ON d.adrelid" EQ "a.attrelid AND d.adnum" EQ "a.attnum, "
	"COALESCE(d.adbin, t.typdefaultbin) e "
	"WHERE a.attrelid" EQ "$1 AND a.attnum OPERATOR(pg_catalog.>) 0 "
	"ORDER BY a.attnum";

/* $2 holds the unknown columns' names, which all partitions share. */
#define IS_UNKNOWN "a.attname" EQ "ANY ($2::pg_catalog.name[])"

/*
 * Is an unknown column part of a partition key, in, above or below table $1? A
 * partitioned table depends internally on the columns of its key.
 */
static const char unknown_keys_sql[] =
	"SELECT FROM pg_catalog.pg_depend d JOIN pg_catalog.pg_attribute a "
	"  ON a.attrelid" EQ "d.objid AND a.attnum" EQ "d.objsubid "
	"WHERE d.classid" EQ "'pg_catalog.pg_class'::pg_catalog.regclass "
	"AND d.refobjid" EQ "d.objid AND d.deptype" EQ "'i' AND " IS_UNKNOWN
	"AND (d.objid" EQ "ANY " TABLE_TREE " OR d.objid" EQ "ANY ("
	"  SELECT pg_catalog.pg_partition_ancestors($1)::pg_catalog.oid))";

/*
 * The table and its partitions, parents first, each with a name in pg_temp.
 * Names from different schemas may clash there, and then get an OID in front.
 */
static const char members_sql[] =
	"WITH m AS (SELECT c.oid, c.relpartbound, t.parentrelid, t.level, "
	"  pg_catalog.format('pg_temp.%I', CASE WHEN t.level" EQ "0 "
	"    OR pg_catalog.count(*) OVER (PARTITION BY c.relname)" EQ "1 "
	"    THEN c.relname::pg_catalog.text "
	"    ELSE pg_catalog.concat(c.oid, '_', c.relname) END) AS name "
	"  FROM pg_catalog.pg_partition_tree($1::pg_catalog.oid) t "
	"  JOIN pg_catalog.pg_class c ON c.oid" EQ "t.relid) "
	"SELECT m.oid, m.name, p.name, pg_catalog.pg_get_expr(m.relpartbound, m.oid), "
	"  pg_catalog.pg_get_partkeydef(m.oid), "
	"  pg_catalog.pg_get_partition_constraintdef(m.oid) "
	"FROM m LEFT JOIN m p ON p.oid" EQ "m.parentrelid ORDER BY m.level";

/*
 * A table's constraints, as clauses of ALTER TABLE.  It gets none if a BEFORE
 * ROW INSERT trigger might mend a row before it is checked.
 */
static const char constraints_sql[] =
	"SELECT clause FROM ("
	"  SELECT pg_catalog.format('ALTER %I SET NOT NULL', a.attname) "
	"  FROM pg_catalog.pg_attribute a WHERE a.attrelid" EQ "$1 AND a.attnotnull "
	"  AND a.attnum OPERATOR(pg_catalog.>) 0 AND NOT " IS_UNKNOWN
	"  UNION ALL "
	"  SELECT pg_catalog.format('ADD CONSTRAINT %I %s', k.conname, "
	"    pg_catalog.pg_get_constraintdef(k.oid)) "
	"  FROM pg_catalog.pg_constraint k "
	"  WHERE k.conrelid" EQ "$1 AND k.contype" EQ "'c' "
	"  AND 0 OPERATOR(pg_catalog.<) ALL (COALESCE(k.conkey, '{}')) "
	"  AND NOT EXISTS (SELECT FROM pg_catalog.pg_attribute a "
	"    WHERE a.attrelid" EQ "$1 AND a.attnum" EQ "ANY (k.conkey) "
	"    AND " IS_UNKNOWN ")) s (clause) "
	"WHERE NOT EXISTS (SELECT FROM pg_catalog.pg_trigger "
	"  WHERE tgrelid" EQ "ANY " TABLE_TREE
	"  AND " FIRES_BEFORE_NEW_ROW ")";

/* clang-format on */

/* The result columns of columns_sql. */
enum
{
	COLUMN_COLLATION,
	COLUMN_SAFE_DEFAULT
};

/* The result columns of members_sql. */
enum
{
	MEMBER_OID,
	MEMBER_NAME,
	MEMBER_PARENT,
	MEMBER_BOUND,
	MEMBER_KEY,
	MEMBER_CONSTRAINT
};

/* A trial table whose definition is being put together. */
typedef struct TrialTable
{
	const Table *table;
	const Reader *reader;
	Connection *connection; /* on which the catalog is read */
	const char *name;
	Buffer sql;		/* the statements so far */
	Buffer unknown; /* an SQL array of names */
} TrialTable;

/*
 * Append the definition of column i to the CREATE TABLE, with its default if
 * that is safe, and note whether it is unknown.  "facts" is the result of
 * columns_sql.
 */
static void
define_column(TrialTable *trial, const PGresult *facts, int i, bool constrained)
{
	const Column *column = &trial->table->columns[i];
	const Source *source = reader_first_source(trial->reader);
	bool varies = reader_columns_may_vary(trial->reader);
	bool given = varies || source->field_of_column[i] >= 0;

	/* A trial sends a null for a field that asks for its default. */
	bool marked = given && source->asks_defaults;
	bool safe =
		constrained && !marked && !PQgetisnull(facts, i, COLUMN_SAFE_DEFAULT);
	bool unknown =
		column->generated || (trial->table->input_columns[i].has_default &&
							  !safe && (marked || varies || !given));

	if (unknown)
		param_add_element(&trial->unknown, column->name);

	/*
	 * An unknown column that the input leaves out becomes text.  Its own type
	 * might be a domain, whose default would then be evaluated.
	 */
	if (unknown && !given)
	{
		buffer_printf(&trial->sql, "%s pg_catalog.text", column->quoted_name);
		return;
	}
	buffer_printf(&trial->sql, "%s %s", column->quoted_name, column->type_name);
	if (!PQgetisnull(facts, i, COLUMN_COLLATION))
		buffer_printf(&trial->sql, " COLLATE %s",
					  PQgetvalue(facts, i, COLUMN_COLLATION));
	if (safe)
		buffer_printf(&trial->sql, " DEFAULT (%s)",
					  PQgetvalue(facts, i, COLUMN_SAFE_DEFAULT));
}

/*
 * Write the CREATE TABLE up to the end of its columns, and collect the unknown
 * ones.  Fails if the target's number of columns has changed.
 */
static bool
define_table(TrialTable *trial, bool constrained, LoadError *err)
{
	const Table *table = trial->table;
	PGresult *facts = connection_query(trial->connection, columns_sql, 1,
									   &TEXT_PARAM(table->oid_text), err);
	bool ok = facts != NULL && (PQntuples(facts) == table->ncolumns ||
								table_report_change(table, err));
	int count = 0;

	buffer_printf(&trial->sql, "CREATE TABLE %s (", trial->name);
	buffer_printf(&trial->unknown, "{}");
	for (int i = 0; ok && i < table->ncolumns; i++)
	{
		if (table->columns[i].dropped)
			continue;
		buffer_printf(&trial->sql, "%s", count++ > 0 ? ", " : "");
		define_column(trial, facts, i, constrained);
	}
	buffer_printf(&trial->sql, ")");
	PQclear(facts);
	return ok;
}

/* Run a query that takes a table's OID as $1 and the unknown columns as $2. */
static PGresult *
ask_with_unknown(const TrialTable *trial, const char *sql, const char *oid,
				 LoadError *err)
{
	return connection_query(
		trial->connection, sql, 2,
		(Param[]){TEXT_PARAM(oid), TEXT_PARAM(trial->unknown.data)}, err);
}

/*
 * Append statements that give the trial table "name" the NOT NULL and CHECK
 * constraints of the real table "oid", as far as constraints_sql allows.
 */
static bool
add_constraints(TrialTable *trial, const char *oid, const char *name,
				LoadError *err)
{
	PGresult *clauses = ask_with_unknown(trial, constraints_sql, oid, err);

	for (int i = 0; i < PQntuples(clauses); i++)
		buffer_printf(&trial->sql, "; ALTER TABLE %s %s", name,
					  PQgetvalue(clauses, i, 0));
	PQclear(clauses);
	return clauses != NULL;
}

/*
 * Append the statements for row i of members_sql: the table, its partition key,
 * and a leaf's constraints.  The first member is the target, whose CREATE TABLE
 * has been written up to its key.  If the target is itself a partition, its
 * bounds become a CHECK constraint.
 */
static bool
add_member(TrialTable *trial, const PGresult *members, int i, LoadError *err)
{
	const char *name = PQgetvalue(members, i, MEMBER_NAME);
	bool is_leaf = PQgetisnull(members, i, MEMBER_KEY);

	if (i > 0)
		buffer_printf(&trial->sql, "; CREATE TABLE %s PARTITION OF %s %s", name,
					  PQgetvalue(members, i, MEMBER_PARENT),
					  PQgetvalue(members, i, MEMBER_BOUND));
	if (!is_leaf)
		buffer_printf(&trial->sql, " PARTITION BY %s",
					  PQgetvalue(members, i, MEMBER_KEY));
	if (i == 0 && !PQgetisnull(members, i, MEMBER_CONSTRAINT))
		buffer_printf(
			&trial->sql,
			"; ALTER TABLE %s ADD CONSTRAINT \"partition constraint\" CHECK (%s)",
			name, PQgetvalue(members, i, MEMBER_CONSTRAINT));
	return !is_leaf ||
		   add_constraints(trial, PQgetvalue(members, i, MEMBER_OID), name,
						   err);
}

/*
 * Append the statements that give the trial table the target's partitions and
 * constraints.  If a partition key has an unknown column, rows could not be
 * routed truly, so the table gets no partitions and only its own constraints.
 */
static bool
constrain(TrialTable *trial, LoadError *err)
{
	const char *oid = trial->table->oid_text;
	PGresult *unknown_keys =
		ask_with_unknown(trial, unknown_keys_sql, oid, err);
	PGresult *members = NULL;
	bool ok = unknown_keys != NULL;

	if (ok && PQntuples(unknown_keys) == 0)
	{
		members = connection_query(trial->connection, members_sql, 1,
								   &TEXT_PARAM(oid), err);
		ok = members != NULL;
	}
	if (ok && PQntuples(members) == 0)
		ok = add_constraints(trial, oid, trial->name, err);
	for (int i = 0; ok && i < PQntuples(members); i++)
		ok = add_member(trial, members, i, err);
	PQclear(unknown_keys);
	PQclear(members);
	return ok;
}

/* Define the trial table, and create it on the given connection. */
static bool
create(TrialTable trial, bool constrained, Connection *connection, Buffer *name,
	   LoadError *err)
{
	bool ok;

	buffer_printf(name, "pg_temp.%s", trial.table->quoted_relname);
	trial.name = name->data;
	ok = define_table(&trial, constrained, err) &&
		 (!constrained || constrain(&trial, err)) &&
		 connection_execute(connection, trial.sql.data, err);
	buffer_free(&trial.sql);
	buffer_free(&trial.unknown);
	return ok;
}

bool
trialtable_create(const Table *table, const Reader *reader, Connection *leader,
				  Buffer *name, LoadError *err)
{
	return create(
		(TrialTable){.table = table, .reader = reader, .connection = leader},
		true, leader, name, err);
}

bool
trialtable_create_bare(const Table *table, const Reader *reader,
					   Connection *leader, Connection *other, Buffer *name,
					   LoadError *err)
{
	return create(
		(TrialTable){.table = table, .reader = reader, .connection = leader},
		false, other, name, err);
}
