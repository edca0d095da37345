/*
 * keys.c
 *	  Read a table's unique and foreign keys, and write SQL that compares by
 *	  one.
 *
 * A key is compared with its own operators and collations, as its index or its
 * trigger would compare it, whatever the search path.
 */
#include "loader/target/keys.h"

#include <stdlib.h>

/* clang-format off */

/*
 * The cast from a column's own type to one that an operator takes, or null.  If
 * that is polymorphic, as anyenum is, a domain must become its base type.
 */
#define CAST_TO(type, own) \
	"(WITH RECURSIVE chain (id) AS (" \
	"  SELECT CASE WHEN typtype" EQ "'p' THEN " own " ELSE oid END " \
	"  FROM pg_catalog.pg_type WHERE oid" EQ type " UNION ALL " \
	"  SELECT typbasetype FROM chain JOIN pg_catalog.pg_type ON oid" EQ "id) " \
	"SELECT pg_catalog.format('::%s.%I', typnamespace::pg_catalog.regnamespace, typname) " \
	"FROM chain JOIN pg_catalog.pg_type ON oid" EQ "id " \
	"WHERE typbasetype" EQ "0 AND oid OPERATOR(pg_catalog.<>) " own "), "

/* How "b" is compared with "a", both in pg_attribute, by "o" in pg_operator. */
#define COMPARISON(collation) \
	"a.attnum, pg_catalog.quote_ident(a.attname), pg_catalog.quote_ident(b.attname), " \
	"pg_catalog.format('OPERATOR(%s.%s)', o.oprnamespace::pg_catalog.regnamespace, o.oprname), " \
	CAST_TO("o.oprright", "a.atttypid") CAST_TO("o.oprleft", "b.atttypid") \
	"(SELECT pg_catalog.format(' COLLATE %s.%I', collnamespace::pg_catalog.regnamespace, collname) " \
	"  FROM pg_catalog.pg_collation WHERE oid" EQ collation \
	"  AND oid OPERATOR(pg_catalog.<>) a.attcollation), "

/*
 * A row for each column of each unique key of table $1.  A B-tree's third
 * strategy is equality, and it has a fourth support function if equal values
 * can be taken for the same.
 */
static const char unique_sql[] =
	"SELECT c.oid, c.relname, " COMPARISON("i.indcollation[n]")
	"  i.indnullsnotdistinct AND NOT a.attnotnull, "
	"  EXISTS (SELECT FROM pg_catalog.pg_amproc WHERE amprocfamily" EQ "k.opcfamily "
	"    AND amproclefttype" EQ "k.opcintype AND amprocnum" EQ "4) "
	"  AND NOT EXISTS (SELECT FROM pg_catalog.pg_collation "
	"    WHERE oid" EQ "i.indcollation[n] AND NOT collisdeterministic), "
	"  i.indisprimary, NOT i.indimmediate, false, false, NULL, 0, false "
	"FROM pg_catalog.pg_index i JOIN pg_catalog.pg_class c ON c.oid" EQ "i.indexrelid "
	"CROSS JOIN pg_catalog.generate_series(0, i.indnkeyatts OPERATOR(pg_catalog.-) 1) n "
	"JOIN pg_catalog.pg_attribute a ON a.attrelid" EQ "$1 AND a.attnum" EQ "i.indkey[n] "
	"CROSS JOIN LATERAL (SELECT a.attname, a.atttypid) b "
	"JOIN pg_catalog.pg_opclass k ON k.oid" EQ "i.indclass[n] "
	"JOIN pg_catalog.pg_amop m ON m.amopfamily" EQ "k.opcfamily AND m.amopstrategy" EQ "3 "
	"  AND m.amoplefttype" EQ "k.opcintype AND m.amoprighttype" EQ "k.opcintype "
	"JOIN pg_catalog.pg_operator o ON o.oid" EQ "m.amopopr "
	"WHERE i.indrelid" EQ "$1 AND i.indisunique AND i.indisvalid AND NOT i.indisexclusion "
	"  AND i.indpred IS NULL AND i.indexprs IS NULL "
	"ORDER BY i.indimmediate DESC, c.oid, n";

/*
 * The same for its foreign keys.  One that refers to a partitioned table has a
 * copy for each partition of that, which is left out.
 */
static const char foreign_sql[] =
	"SELECT k.oid, k.conname, " COMPARISON("b.attcollation")
	"  false, false, false, false, k.confmatchtype" EQ "'f', "
	"  k.confdeltype" EQ "ANY ('{c,n,d}') OR k.confupdtype" EQ "ANY ('{c,n,d}'), "
	"  pg_catalog.format('%s%s.%I', CASE WHEN p.relkind" EQ "'r' THEN 'ONLY ' END, "
	"    p.relnamespace::pg_catalog.regnamespace, p.relname), "
	   TABLE_ROOT("p.oid") ", pg_catalog.row_security_active(p.oid) "
	"FROM pg_catalog.pg_constraint k JOIN pg_catalog.pg_class p ON p.oid" EQ "k.confrelid "
	"CROSS JOIN pg_catalog.generate_subscripts(k.conkey, 1) n "
	"JOIN pg_catalog.pg_attribute a ON a.attrelid" EQ "$1 AND a.attnum" EQ "k.conkey[n] "
	"JOIN pg_catalog.pg_attribute b ON b.attrelid" EQ "p.oid AND b.attnum" EQ "k.confkey[n] "
	"JOIN pg_catalog.pg_operator o ON o.oid" EQ "k.conpfeqop[n] "
	"WHERE k.conrelid" EQ "$1 AND k.contype" EQ "'f' AND NOT EXISTS ("
	"  SELECT FROM pg_catalog.pg_constraint WHERE oid" EQ "k.conparentid AND conrelid" EQ "$1) "
	"ORDER BY k.conname, n";

/* clang-format on */

/* The result columns of both. */
enum
{
	KEY_OID,
	KEY_NAME,
	PART_ATTNUM,
	PART_NAME,
	PART_OTHER_NAME,
	PART_EQUALS,
	PART_CAST,
	PART_OTHER_CAST,
	PART_COLLATE,
	PART_NULLS_MATCH,
	PART_IS_EXACT,
	KEY_IS_PRIMARY,
	KEY_IS_DEFERRABLE,
	KEY_IS_MATCH_FULL,
	KEY_HAS_ACTION,
	KEY_PARENT,
	KEY_PARENT_ROOT,
	KEY_PARENT_HIDES_ROWS
};

/* Run one of the queries, and gather its rows into keys. */
static bool
read_keys(const char *sql, const Table *table, Connection *connection,
		  KeyList *list, LoadError *err)
{
	PGresult *result = list->result =
		connection_query(connection, sql, 1, &TEXT_PARAM(table->oid_text), err);

#define VALUE(number) PQgetvalue(result, i, number)
	for (int i = 0; i < PQntuples(result); i++)
	{
		if (i == 0 ||
			strcmp(VALUE(KEY_OID), PQgetvalue(result, i - 1, KEY_OID)) != 0)
			vector_push(&list->keys,
						(Key){.name = VALUE(KEY_NAME),
							  .is_primary = *VALUE(KEY_IS_PRIMARY) == 't',
							  .is_deferrable = *VALUE(KEY_IS_DEFERRABLE) == 't',
							  .is_match_full = *VALUE(KEY_IS_MATCH_FULL) == 't',
							  .has_action = *VALUE(KEY_HAS_ACTION) == 't',
							  .parent = VALUE(KEY_PARENT),
							  .parent_root = (Oid) strtoul(
								  VALUE(KEY_PARENT_ROOT), NULL, 10),
							  .parent_hides_rows =
								  *VALUE(KEY_PARENT_HIDES_ROWS) == 't'});
		vector_push(
			&list->keys.items[list->keys.count - 1].parts,
			(KeyPart){.column = (int) strtol(VALUE(PART_ATTNUM), NULL, 10) - 1,
					  .name = VALUE(PART_NAME),
					  .other_name = VALUE(PART_OTHER_NAME),
					  .equals = VALUE(PART_EQUALS),
					  .cast = VALUE(PART_CAST),
					  .other_cast = VALUE(PART_OTHER_CAST),
					  .collate = VALUE(PART_COLLATE),
					  .nulls_match = *VALUE(PART_NULLS_MATCH) == 't',
					  .is_exact = *VALUE(PART_IS_EXACT) == 't'});
	}
#undef VALUE
	return result != NULL;
}

bool
keys_read_unique(const Table *table, Connection *connection, KeyList *list,
				 LoadError *err)
{
	return read_keys(unique_sql, table, connection, list, err);
}

bool
keys_read_foreign(const Table *table, Connection *connection, KeyList *list,
				  LoadError *err)
{
	return read_keys(foreign_sql, table, connection, list, err);
}

void
keys_free(KeyList *list)
{
	for (size_t i = 0; i < list->keys.count; i++)
		vector_free(&list->keys.items[i].parts);
	vector_free(&list->keys);
	PQclear(list->result);
}

bool
key_has_column(const Key *key, int column)
{
	for (size_t i = 0; i < key->parts.count; i++)
		if (key->parts.items[i].column == column)
			return true;
	return false;
}

void
key_write_names(const Key *key, const char *prefix, Buffer *sql)
{
	for (size_t i = 0; i < key->parts.count; i++)
		buffer_printf(sql, "%s%s%s", i > 0 ? ", " : "", prefix,
					  key->parts.items[i].name);
}

/*
 * No join can hash or sort by IS NOT DISTINCT FROM.  It can by arrays, in which
 * nulls are equal.  The second test is for values that are arrays themselves.
 */
static void
write_match_of_nulls(const KeyPart *part, Buffer *sql)
{
	buffer_printf(
		sql,
		"ARRAY[t.%s%s]" EQ "ARRAY[s.%s] AND pg_catalog.num_nulls(t.%s)" EQ
		"pg_catalog.num_nulls(s.%s)",
		part->name, part->collate, part->name, part->name, part->name);
}

void
key_write_match(const Key *key, Buffer *sql)
{
	for (size_t i = 0; i < key->parts.count; i++)
	{
		const KeyPart *part = &key->parts.items[i];

		buffer_printf(sql, "%s", i > 0 ? " AND " : "");
		if (part->nulls_match)
			write_match_of_nulls(part, sql);
		else
			buffer_printf(sql, "(t.%s%s)%s %s s.%s%s", part->other_name,
						  part->collate, part->other_cast, part->equals,
						  part->name, part->cast);
	}
}

/* IS NOT NULL would look inside a composite value. */
void
key_write_counts(const Key *key, Buffer *sql)
{
	buffer_printf(sql, "(%s", key->is_match_full ? "false" : "true");
	for (size_t i = 0; i < key->parts.count; i++)
		if (!key->parts.items[i].nulls_match)
			buffer_printf(sql, " %s s.%s IS DISTINCT FROM NULL",
						  key->is_match_full ? "OR" : "AND",
						  key->parts.items[i].name);
	buffer_printf(sql, ")");
}
