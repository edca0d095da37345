/*
 * manifest.h
 *	  Find out which tables a run loads, and from which files.
 */
#ifndef BULKFILL_MANIFEST_H
#define BULKFILL_MANIFEST_H

#include "loader/create/design.h"

/* One table, with its files in the order in which they are loaded. */
typedef struct Entry
{
	Table *table; /* with --create, NULL until it has been made */
	PathList paths;

	/* For --create. */
	Design design;
	Tape *tapes; /* by path */
} Entry;

/* It has each table once.  Only "run" need be set at first. */
typedef struct Manifest
{
	const Run *run;
	VECTOR(Entry) entries;
	Members *members;
} Manifest;

/*
 * Add the files for a table, whose name is written as in SQL.  A folder or an
 * archive stands for the files in it.
 */
extern bool manifest_add_table(Manifest *manifest, const char *name,
							   FileList files, LoadError *err);

/* Add the operands of --tables: each is a PATH, or TABLE=PATH. */
extern bool manifest_add_operands(Manifest *manifest, FileList operands,
								  LoadError *err);

/* Return the files of one of the entries. */
extern FileList manifest_list_files(const Manifest *manifest,
									const Entry *entry);

/* Free the tables and the paths, which errors may still name until then. */
extern void manifest_free(Manifest *manifest);

#endif
