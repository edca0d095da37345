/*
 * manifest.h
 *	  Find out which tables a run loads, and from which files.
 */
#ifndef BULKFILL_MANIFEST_H
#define BULKFILL_MANIFEST_H

#include "input/io/folder.h"
#include "loader/target/inputsetup.h"

/* One table, with its files in the order in which they are loaded. */
typedef struct Entry
{
	Table *table;
	PathList paths;
} Entry;

/* It starts zeroed, and has each table once. */
typedef VECTOR(Entry) Manifest;

/* Add the files for a table, whose name is written as in SQL. */
extern bool manifest_add_table(Manifest *manifest, Connection *connection,
							   const char *name, FileList files,
							   LoadError *err);

/* Add the operands of --tables: each is a PATH, or TABLE=PATH. */
extern bool manifest_add_operands(Manifest *manifest, Connection *connection,
								  FileList operands, LoadError *err);

/* Free the tables and the paths, which errors may still name until then. */
extern void manifest_free(Manifest *manifest);

#endif
