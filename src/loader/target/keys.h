/*
 * keys.h
 *	  Read a table's unique and foreign keys, and write SQL that compares by
 *	  one.
 *
 * In that SQL, "s" is a staged row.  "t" is the row that it is compared with:
 * one of the same table, or for a foreign key one of the table referred to.
 */
#ifndef BULKFILL_KEYS_H
#define BULKFILL_KEYS_H

#include "base/vector.h"
#include "loader/target/table.h"

/* One column of a key.  The strings are for SQL, and may be empty. */
typedef struct KeyPart
{
	int column;
	const char *name;
	const char *other_name; /* in "t" */
	const char *equals;		/* the key's own operator */
	const char *cast;		/* to the type that the operator takes */
	const char *other_cast;
	const char *collate;
	bool nulls_match; /* NULLS NOT DISTINCT, and it may be null */
	bool is_exact;	  /* equal values have the same bytes */
} KeyPart;

typedef struct Key
{
	const char *name;
	VECTOR(KeyPart) parts;

	/* Of a unique key. */
	bool is_primary;
	bool is_deferrable;

	/* Of a foreign key. */
	bool is_match_full;
	bool has_action; /* a change to its parent may change or delete the row */
	const char *parent; /* for FROM */
	Oid parent_root;
	bool parent_hides_rows; /* by row-level security */
} Key;

/* A zeroed KeyList is empty. */
typedef struct KeyList
{
	VECTOR(Key) keys;
	PGresult *result; /* holds their strings */
} KeyList;

/* Read the valid unique keys that consist of columns, and hold for all rows. */
extern bool keys_read_unique(const Table *table, Connection *connection,
							 KeyList *list, LoadError *err);

/* Read the foreign keys that the table has. */
extern bool keys_read_foreign(const Table *table, Connection *connection,
							  KeyList *list, LoadError *err);

extern void keys_free(KeyList *list);

/* Is the column one of the key's? */
extern bool key_has_column(const Key *key, int column);

/* Append the names of the key's columns, each after the prefix, with commas. */
extern void key_write_names(const Key *key, const char *prefix, Buffer *sql);

/* Append the condition that "s" and "t" agree in the key. */
extern void key_write_match(const Key *key, Buffer *sql);

/*
 * Append the condition that the key of "s" counts, as a null's mostly does not.
 */
extern void key_write_counts(const Key *key, Buffer *sql);

#endif
