/*
 * table.h
 *	  Read the target table and its columns from the catalog.
 *
 * This is read before any lock is taken and needs no extension.  Each method
 * checks, once it holds its lock, that what it relies on is still so.
 */
#ifndef BULKFILL_TABLE_H
#define BULKFILL_TABLE_H

#include "input/reader.h"
#include "loader/server/connection.h"

/*
 * For SQL: the OIDs of table $1 and of its partitions.  pg_partition_tree()
 * would lock them all.
 */
#define TABLE_TREE \
	"(SELECT pg_catalog.unnest(ARRAY(WITH RECURSIVE below (relid) AS (" \
	"SELECT $1::pg_catalog.oid UNION ALL SELECT inhrelid FROM below " \
	"JOIN pg_catalog.pg_inherits ON inhparent" EQ "relid " \
	"JOIN pg_catalog.pg_class p ON p.oid" EQ \
	"inhrelid WHERE p.relispartition) " \
	"TABLE below)))"

/* For SQL: the OID of the root of a table's partition tree, or else its own. */
#define TABLE_ROOT(oid) \
	"COALESCE(pg_catalog.pg_partition_root(" oid ")::pg_catalog.oid, " oid ") "

/* For SQL: may this role take any lock on "c", a row of pg_class? */
#define TABLE_MAY_LOCK \
	"c.relkind" EQ "ANY ('{r,p}') " \
	"AND pg_catalog.has_schema_privilege(c.relnamespace, 'USAGE') " \
	"AND pg_catalog.has_table_privilege(c.oid, 'UPDATE, DELETE, TRUNCATE') "

/*
 * For SQL: is a row of pg_trigger for INSERT?  Is it one BEFORE each such row?
 */
#define FIRES_ON_INSERT \
	"(tgtype OPERATOR(pg_catalog.&) 4::pg_catalog.int2)" EQ "4"
#define FIRES_BEFORE_NEW_ROW \
	"(tgtype OPERATOR(pg_catalog.&) 7::pg_catalog.int2)" EQ "7"

typedef struct Column
{
	char *name;			  /* in the client encoding */
	char *quoted_name;	  /* for SQL */
	char *type_name;	  /* for SQL, with its modifier */
	char *bare_type_name; /* without */
	const char *set_sql;  /* the expression that --set gives it, or NULL */
	Oid type;
	int32_t typmod;
	bool dropped;
	bool generated;
	bool not_null;
	bool names_objects; /* its type is regclass, or one like that */
} Column;

typedef struct Table
{
	Oid oid;
	char oid_text[12];
	Oid root;	/* of its partition tree; its own OID if it is in none */
	char *name; /* schema-qualified and quoted, for SQL and for messages */
	char *schema;
	char *relname;
	char *quoted_relname;
	char kind; /* relkind */
	bool unlogged;
	bool is_hypertable;
	bool is_distributed; /* by Citus: by hash, or as a reference table */
	bool is_sharded;	 /* it is that, or it has foreign partitions */
	bool may_lock;		 /* as TABLE_MAY_LOCK has it */
	bool may_share;		 /* this role may take COPY's lock with LOCK TABLE */

	/* "ONLY " if it has children that are tables in their own right; or "". */
	const char *only;

	/* Both by attnum - 1, dropped columns included. */
	int ncolumns;
	Column *columns;
	InputColumn *input_columns;

	/* --columns, as ReaderOptions takes it. */
	int nlisted;
	int *listed;
} Table;

/* Find the table of this name, which is written as in SQL. */
extern Table *table_create(Connection *connection, const char *name,
						   LoadError *err);

/* Free the table and its columns.  Accepts NULL. */
extern void table_free(Table *table);

/*
 * Set *has to whether an index of the table, or of one of its partitions, has
 * expressions or a predicate.  Returns false if the query fails.
 */
extern bool table_has_index_expressions(const Table *table,
										Connection *connection, bool *has,
										LoadError *err);

/* Once the table is locked, fail unless its columns are still as they were. */
extern bool table_check_unchanged(const Table *table, Connection *connection,
								  LoadError *err);

/* Fail because a column is no longer as it was read.  Returns false. */
extern bool table_report_change(const Table *table, LoadError *err);

/*
 * Word a forbidden null as the server does, for the table or a partition of it.
 */
extern void table_report_null(const Table *table, const char *relation,
							  int column, LoadError *err);

#endif
