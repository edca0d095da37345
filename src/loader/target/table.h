/*
 * table.h
 *	  The target table and its columns, from the catalog.
 *
 * This is read before any lock is taken and needs no extension.  Each method
 * checks, once it holds its lock, that what it relies on is still so.
 */
#ifndef BULKFILL_TABLE_H
#define BULKFILL_TABLE_H

#include "input/reader.h"
#include "loader/server/connection.h"

/* For SQL: the OIDs of table $1 and of its partitions. */
#define TABLE_TREE \
	"(SELECT $1::pg_catalog.oid UNION SELECT relid::pg_catalog.oid " \
	"FROM pg_catalog.pg_partition_tree($1::pg_catalog.oid))"

typedef struct Column
{
	char *name;		   /* in the client encoding */
	char *quoted_name; /* for SQL */
	char *type_name;   /* for SQL, with its modifier */
	Oid type;
	int32_t typmod;
	bool dropped;
	bool generated;
	bool not_null;
	bool names_objects; /* its type is regclass, or one like that */
} Column;

typedef enum ExtensionState
{
	EXTENSION_USABLE,
	EXTENSION_FORBIDDEN, /* created, but this role may not call it */
	EXTENSION_NOT_CREATED
} ExtensionState;

typedef struct Table
{
	Oid oid;
	char oid_text[12];
	char *name; /* schema-qualified and quoted, for SQL and for messages */
	char *relname;
	char *quoted_relname;
	char kind; /* relkind */
	bool unlogged;
	bool is_hypertable;

	/* "ONLY " if it has children that are tables in their own right; or "". */
	const char *only;
	ExtensionState extension;

	/* Both by attnum - 1, dropped columns included. */
	int ncolumns;
	Column *columns;
	InputColumn *input_columns;

	/* --columns, as ReaderOptions takes it. */
	int nlisted;
	int *listed;
} Table;

/* Find options->table, and resolve the options that name its columns. */
extern Table *table_create(Connection *connection, const Options *options,
						   LoadError *err);
extern void table_free(Table *table);

/* Does an index of the table or of a partition have expressions or a predicate?
 */
extern bool table_has_index_expressions(const Table *table,
										Connection *connection, bool *has,
										LoadError *err);

/* Fail because a column is no longer as it was read.  Returns false. */
extern bool table_report_change(const Table *table, LoadError *err);

/* Say why the extension cannot be used (message) and what to do (hint). */
extern void table_explain_extension(const Table *table, Connection *connection,
									LoadError *why);

#endif
