/*
 * setaside.c
 *	  Drop an empty table's indexes and keys for COPY, and make them again.
 *
 * The queries here list what may be set aside, each with a statement that drops
 * it and a script that restores it.  Each is then rehearsed on the empty table.
 * It stays in place unless the script works, and the catalog then gives the
 * same script again.  So no privilege or dependency needs to be foreseen.
 */
#include "loader/copy/setaside.h"

#include <stdio.h>

#include "loader/run/appname.h"
#include "loader/server/interrupt.h"

/* For less input than this, the statements cost more than they save. */
#define MIN_BYTES (256 * 1024)

/* clang-format off */
#define FORMAT "pg_catalog.format"
#define COMMENT_ON(oid, catalog, what, names) \
	"(SELECT " FORMAT "('COMMENT ON " what " IS %L;', " names ", description) " \
	"FROM pg_catalog.pg_description WHERE objoid" EQ oid \
	" AND classoid" EQ "'pg_catalog." catalog "'::pg_catalog.regclass)"
#define CONSTRAINT_COMMENT \
	COMMENT_ON("k.oid", "pg_constraint", "CONSTRAINT %I ON %s", "conname, conrelid::pg_catalog.regclass")
#define DROP_CONSTRAINT \
	FORMAT "('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::pg_catalog.regclass, conname)"

/*
 * Would COPY fire all the triggers of constraint "k", as it would those of a
 * new one?
 */
#define TRIGGERS_ARE_USUAL \
	"NOT EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgconstraint" EQ "k.oid " \
	"AND (NOT tgenabled" EQ "'O' " \
	"  OR pg_catalog.current_setting('session_replication_role')" EQ "'replica'))"

/*
 * One that is NOT VALID would come back without a look at the new rows.  And
 * row security may hide from that look what it does not hide from the key's
 * trigger.
 */
static const char foreign_keys_sql[] =
	"SELECT " DROP_CONSTRAINT ", pg_catalog.concat("
	FORMAT "('ALTER TABLE %s ADD CONSTRAINT %I %s;', conrelid::pg_catalog.regclass, conname, "
	"    pg_catalog.pg_get_constraintdef(k.oid)), " CONSTRAINT_COMMENT ") "
	"FROM pg_catalog.pg_constraint k JOIN pg_catalog.pg_class c ON c.oid" EQ "conrelid "
	"WHERE conrelid" EQ "$1 AND contype" EQ "'f' AND relkind" EQ "'r' AND conparentid" EQ "0 "
	"AND convalidated AND NOT pg_catalog.row_security_active(confrelid) "
	"AND " TRIGGERS_ARE_USUAL " ORDER BY k.oid";

/*
 * An index goes together with those of the partitions, which are attached again
 * as pg_dump does it.  The server leaves a key's storage parameters out of its
 * definition.
 *
 * Some stay.  One with expressions may refuse a row that --max-errors ($2) is
 * to skip.  And logical decoding tells its readers the key of each new row.
 */
static const char indexes_sql[] =
	"WITH RECURSIVE family (top, parent, index, level) AS ("
	"  SELECT c.oid, 0::pg_catalog.oid, c.oid, 0 FROM pg_catalog.pg_index "
	"  JOIN pg_catalog.pg_class c ON c.oid" EQ "indexrelid "
	"  WHERE indrelid" EQ "ANY " TABLE_TREE " AND NOT relispartition "
	"  UNION ALL SELECT top, index, inhrelid, level OPERATOR(pg_catalog.+) 1 "
	"  FROM family JOIN pg_catalog.pg_inherits ON inhparent" EQ "index), "
	"member AS (SELECT top, level, c.oid::pg_catalog.regclass::pg_catalog.text AS name, "
	"  CASE WHEN k.oid IS NOT NULL THEN " DROP_CONSTRAINT
	"    ELSE " FORMAT "('DROP INDEX %s', c.oid::pg_catalog.regclass) END AS drop, "
	"  pg_catalog.concat(" FORMAT "('SET LOCAL default_tablespace = %L;', COALESCE(spcname, '')), "
	"    CASE WHEN k.oid IS NULL THEN pg_catalog.pg_get_indexdef(c.oid) "
	"      ELSE " FORMAT "('ALTER TABLE ONLY %s ADD CONSTRAINT %I %s%s%s', indrelid::pg_catalog.regclass, "
	"        conname, definition[1], CASE WHEN NOT contype" EQ "'x' THEN ("
	"          SELECT ' WITH (' OPERATOR(pg_catalog.||) pg_catalog.string_agg("
	             FORMAT "('%I = %L', option_name, option_value), ', ') OPERATOR(pg_catalog.||) ')' "
	"          FROM pg_catalog.pg_options_to_table(reloptions)) END, definition[2]) END, ';', "
	     COMMENT_ON("c.oid", "pg_class", "INDEX %s", "c.oid::pg_catalog.regclass") ", " CONSTRAINT_COMMENT ", "
	"    CASE WHEN indisclustered THEN "
	       FORMAT "('ALTER TABLE ONLY %s CLUSTER ON %I;', indrelid::pg_catalog.regclass, relname) END, "
	"    CASE WHEN indisreplident THEN "
	       FORMAT "('ALTER TABLE ONLY %s REPLICA IDENTITY USING INDEX %I;', indrelid::pg_catalog.regclass, relname) END, "
	"    (SELECT pg_catalog.string_agg(" FORMAT "('ALTER INDEX %s ALTER %s SET STATISTICS %s;', "
	"        c.oid::pg_catalog.regclass, attnum, attstattarget), '' ORDER BY attnum) "
	"      FROM pg_catalog.pg_attribute WHERE attrelid" EQ "c.oid AND attstattarget OPERATOR(pg_catalog.>=) 0)"
	"  ) AS make, "
	"  CASE WHEN level OPERATOR(pg_catalog.>) 0 THEN " FORMAT "('ALTER INDEX %s ATTACH PARTITION %s;', "
	"    parent::pg_catalog.regclass, c.oid::pg_catalog.regclass) END AS attach, "
	"  indisvalid AND " TRIGGERS_ARE_USUAL
	"    AND NOT ($2 AND (indexprs IS NOT NULL OR indpred IS NOT NULL)) "
	"    AND NOT ((indisprimary OR indisreplident) AND EXISTS (SELECT FROM pg_catalog.pg_replication_slots "
	"      WHERE database" EQ "pg_catalog.current_database())) "
	"    AND NOT EXISTS (SELECT FROM pg_catalog.pg_constraint WHERE conindid" EQ "c.oid AND contype" EQ "'f') "
	"    AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend WHERE objid" EQ "c.oid "
	"      AND classid" EQ "'pg_catalog.pg_class'::pg_catalog.regclass AND deptype" EQ "ANY ('{e,x}')) AS may_go "
	"  FROM family JOIN pg_catalog.pg_index ON indexrelid" EQ "index "
	"  JOIN pg_catalog.pg_class c ON c.oid" EQ "index "
	"  LEFT JOIN pg_catalog.pg_tablespace s ON s.oid" EQ "reltablespace "
	"  LEFT JOIN pg_catalog.pg_constraint k ON conindid" EQ "index AND NOT contype" EQ "'f', "
	"  pg_catalog.regexp_match(pg_catalog.pg_get_constraintdef(k.oid), "
	"    '^(.*?)( DEFERRABLE| DEFERRABLE INITIALLY DEFERRED|)$') definition) "
	"SELECT pg_catalog.max(drop) FILTER (WHERE level" EQ "0), "
	"  pg_catalog.concat(pg_catalog.string_agg(make, '' ORDER BY level, name), "
	"    pg_catalog.string_agg(attach, '' ORDER BY level DESC, name), "
	     FORMAT "('SET LOCAL default_tablespace = %L;', $3::pg_catalog.text)) "
	"FROM member GROUP BY top HAVING pg_catalog.bool_and(may_go) ORDER BY top";

/*
 * Is table $1 ours, and has it indexes or foreign keys?  It must have no
 * trigger of the user's, which might need them.
 */
static const char candidate_sql[] =
	"SELECT pg_catalog.pg_has_role(relowner, 'USAGE') "
	"  AND (EXISTS (SELECT FROM pg_catalog.pg_index WHERE indrelid" EQ "ANY " TABLE_TREE ") "
	"    OR EXISTS (SELECT FROM pg_catalog.pg_constraint WHERE conrelid" EQ "$1 AND contype" EQ "'f')) "
	"  AND NOT EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid" EQ "ANY " TABLE_TREE
	"    AND " FIRES_ON_INSERT " AND NOT tgisinternal AND NOT tgenabled" EQ "'D') "
	"  AND pg_catalog.has_table_privilege(oid, 'SELECT') "
	"FROM pg_catalog.pg_class WHERE oid" EQ "$1";

/* The server builds no index while a trigger of its table is deferred. */
static const char defers_sql[] =
	"SELECT true FROM pg_catalog.pg_trigger WHERE tgrelid" EQ "ANY " TABLE_TREE
	" AND " FIRES_ON_INSERT " AND tginitdeferred";
/* clang-format on */

enum
{
	ITEM_DROP,
	ITEM_RESTORE
};

/* The state of setaside_begin. */
typedef struct Rehearsal
{
	Connection *leader;
	Param params[3]; /* of indexes_sql; foreign_keys_sql takes the first */
} Rehearsal;

static PGresult *
list_items(const Rehearsal *self, const char *sql, LoadError *err)
{
	return connection_query(self->leader, sql, sql == indexes_sql ? 3 : 1,
							self->params, err);
}

/* Does a list have an item with this script? */
static bool
lists_script(const PGresult *items, const char *script)
{
	for (int i = 0; i < PQntuples(items); i++)
		if (strcmp(PQgetvalue(items, i, ITEM_RESTORE), script) == 0)
			return true;
	return false;
}

/* Rehearse an item, and then drop it.  An error only means that it stays. */
static bool
try_to_drop(const Rehearsal *self, const char *sql, const PGresult *items,
			int i)
{
	const char *drop = PQgetvalue(items, i, ITEM_DROP);
	const char *restore = PQgetvalue(items, i, ITEM_RESTORE);
	LoadError ignored;
	PGresult *again =
		connection_executef(self->leader, &ignored, "%s; %s", drop, restore)
			? list_items(self, sql, &ignored)
			: NULL;
	bool comes_back = lists_script(again, restore);

	PQclear(again);
	return comes_back && connection_executef(self->leader, &ignored,
											 "ROLLBACK TO item; %s", drop);
}

/*
 * Drop what a query lists, as far as that can be done, and collect the scripts.
 */
static bool
drop_items(const Rehearsal *self, const char *sql, Buffer *scripts, int *count,
		   LoadError *err)
{
	PGresult *items = list_items(self, sql, err);
	bool ok = items != NULL;

	for (int i = 0; ok && i < PQntuples(items); i++)
	{
		bool is_dropped =
			(ok = connection_execute(self->leader, "SAVEPOINT item", err)) &&
			try_to_drop(self, sql, items, i);

		if (is_dropped)
			buffer_printf(scripts, "%s", PQgetvalue(items, i, ITEM_RESTORE));
		*count += is_dropped;
		ok = ok && interrupt_check(err) &&
			 connection_execute(self->leader,
								is_dropped ? "RELEASE item"
										   : "ROLLBACK TO item; RELEASE item",
								err);
	}
	PQclear(items);
	return ok;
}

/*
 * Drop all that can be dropped, in the savepoint.  That takes ACCESS EXCLUSIVE
 * on the table and on those that it refers to, for which we do not wait.
 * Foreign keys go first, since one may refer to the table's own key.
 */
static bool
drop_all(SetAside *self, const TableLoad *load, LoadError *err)
{
	Connection *leader = load->run->leader;
	const Table *table = load->table;
	PGresult *before = connection_query(
		leader,
		"SELECT pg_catalog.current_setting('default_tablespace'), pg_catalog.current_setting('lock_timeout')",
		0, NULL, err);
	Rehearsal rehearsal = {leader,
						   {TEXT_PARAM(table->oid_text),
							BOOL_PARAM(load->options.max_errors > 0)}};
	bool defers = false;
	bool ok;

	if (before == NULL)
		return false;
	rehearsal.params[2] = TEXT_PARAM(PQgetvalue(before, 0, 0));
	ok = connection_execute(leader, "SET LOCAL lock_timeout = 1", err) &&
		 drop_items(&rehearsal, foreign_keys_sql, &self->foreign_keys,
					&self->count, err) &&
		 drop_items(&rehearsal, indexes_sql, &self->indexes, &self->count,
					err) &&
		 connection_executef(leader, err, "SET LOCAL lock_timeout = '%s'",
							 PQgetvalue(before, 0, 1)) &&
		 connection_ask(leader, defers_sql, table->oid_text, &defers, err);
	PQclear(before);
	if (defers)
		self->count = 0;
	return ok;
}

/*
 * Find out whether the table is empty, and has anything that we might set
 * aside.
 */
static bool
is_candidate(const TableLoad *load, bool *answer, LoadError *err)
{
	Connection *leader = load->run->leader;
	const Table *table = load->table;
	Buffer sql = {0};
	bool ok =
		connection_ask(leader, candidate_sql, table->oid_text, answer, err);

	buffer_printf(&sql, "SELECT NOT EXISTS (SELECT FROM %s%s)", table->only,
				  table->name);
	ok =
		ok && (!*answer || connection_ask(leader, sql.data, NULL, answer, err));
	buffer_free(&sql);
	return ok;
}

bool
setaside_begin(SetAside *self, const TableLoad *load, LoadError *err)
{
	const Table *table = load->table;
	int64_t bytes = reader_expected_bytes(load->reader);
	bool is_asked = load->run->options->locking == LOCKING_EXCLUSIVE;
	bool suits = false;
	char text[96];

	if ((!is_asked && !progress_is_verbose()) ||
		(bytes >= 0 && bytes < MIN_BYTES) || load->is_staged ||
		!table->may_lock || table->is_sharded || table->is_hypertable)
		return true;
	if (!is_candidate(load, &suits, err))
		return false;
	if (suits && !is_asked)
		progress_detail(
			"with --lock=exclusive, the indexes and keys would be made after the rows, which is much faster");
	if (!suits || !is_asked)
		return true;

	if (!connection_execute(load->run->leader, "SAVEPOINT aside", err) ||
		!drop_all(self, load, err))
		return false;
	snprintf(text, sizeof(text),
			 "plan: set aside %d of the indexes and foreign keys", self->count);
	progress_detail(text);
	return self->count > 0 || setaside_undo(load, err);
}

/* Run a script, if there is one, as a phase of the load. */
static bool
run_script(const TableLoad *load, Phase phase, const Buffer *script,
		   LoadError *err)
{
	if (script->len == 0)
		return true;
	progress_set_phase(phase);
	return appname_show(load, load->run->leader, phase, err) &&
		   connection_execute(load->run->leader, script->data, err);
}

bool
setaside_restore(const SetAside *self, const TableLoad *load, LoadError *err)
{
	return self->count == 0 ||
		   (run_script(load, PHASE_INDEXES, &self->indexes, err) &&
			run_script(load, PHASE_CONSTRAINTS, &self->foreign_keys, err) &&
			connection_execute(load->run->leader, "RELEASE aside", err));
}

bool
setaside_undo(const TableLoad *load, LoadError *err)
{
	return connection_execute(load->run->leader,
							  "ROLLBACK TO aside; RELEASE aside", err);
}

void
setaside_free(SetAside *self)
{
	buffer_free(&self->indexes);
	buffer_free(&self->foreign_keys);
}
