/*
 * run.h
 *	  What the parts of one load share.
 */
#ifndef BULKFILL_RUN_H
#define BULKFILL_RUN_H

#include "loader/target/table.h"

typedef struct Rejects Rejects;
typedef struct Verifier Verifier;

/* What the closing line and --json report. */
typedef struct Summary
{
	uint64_t rows;
	uint64_t rejected;
	uint64_t bytes;
	int jobs;
	Method method;
	char reason[ERROR_TEXT_BYTES]; /* why not direct; else empty */
	char wal[16];				   /* see docs/reference.md */
	bool frozen;

	/* Summed over the workers, to tell what limited the speed. */
	double read_seconds;
	double work_seconds;
	double server_seconds; /* the part of work_seconds spent on the server */
} Summary;

typedef struct TableLoad
{
	const Options *options;
	Connection *leader; /* holds the load's transaction */
	Table *table;
	Reader *reader;
	Rejects *rejects;
	Verifier *verifier; /* NULL without --verify */
	Summary summary;
} TableLoad;

/*
 * An SQL array of the attnums that the input may give, or may leave to
 * defaults.
 */
extern void load_list_attnums(const TableLoad *load, bool given, Buffer *out);

#endif
