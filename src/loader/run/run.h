/*
 * run.h
 *	  The state of one run of the program, and of each table that it loads.
 */
#ifndef BULKFILL_RUN_H
#define BULKFILL_RUN_H

#include "base/choice.h"
#include "base/vector.h"
#include "loader/server/extension.h"
#include "loader/server/slots.h"
#include "loader/target/inputsetup.h"
#include "base/protocol.h"

/* The values of --method. */
typedef enum MethodChoice
{
	METHOD_AUTO,
	METHOD_DIRECT,
	METHOD_COPY,
	METHOD_PARALLEL_COPY
} MethodChoice;

/* The values of --on-conflict and of --on-orphan, after one for neither. */
typedef enum Remedy
{
	REMEDY_NOT_GIVEN,
	REMEDY_ERROR,
	REMEDY_SKIP,
	REMEDY_UPDATE
} Remedy;

/* The options that say how to load; cli/optiontable.c describes them. */
typedef struct LoadOptions
{
	MethodChoice method;
	int max_workers; /* -j */
	bool workers_given;
	int ncpus;

	Choice wal;
	const char *wal_compression; /* NULL for the server's setting */
	Choice compress;
	bool truncate;
	bool no_freeze;
	bool advance_sequences;
	bool skip_logical_decoding;
	Locking locking;
	int lock_timeout_ms; /* -1 if not given */

	bool many_tables;	/* --tables */
	Remedy on_conflict; /* --sync makes it REMEDY_UPDATE */
	Remedy on_orphan;
	const char *key; /* or NULL */
	bool sync;

	uint64_t max_errors;	 /* UINT64_MAX for "all" */
	int64_t min_rows;		 /* -1 if not given */
	const char *reject_file; /* or NULL */
	const char *reject_rows; /* or NULL */

	bool verify;
	bool dry_run;
	bool analyze;
} LoadOptions;

/* Do the options have a load keep other writers out? */
static inline bool
options_exclude_writers(const LoadOptions *options)
{
	return !options->dry_run &&
		   (options->truncate || options->locking == LOCKING_EXCLUSIVE);
}

/* Do the options forbid falling back on COPY? */
static inline bool
options_insist_on_direct(const LoadOptions *options)
{
	return options->method == METHOD_DIRECT || options->wal == CHOICE_OFF;
}

/* Do the options have the rows staged, and then merged into their table? */
static inline bool
options_merge(const LoadOptions *options)
{
	return options->on_conflict > REMEDY_ERROR ||
		   options->on_orphan > REMEDY_ERROR;
}

typedef struct Merge Merge;
typedef struct Method Method;
typedef struct Rejects Rejects;
typedef struct Spared Spared;
typedef struct Transaction Transaction;
typedef struct Verifier Verifier;

/* What all the tables of a run share. */
typedef struct Run
{
	const LoadOptions *options;
	const InputOptions *input_options;
	Connection *leader;
	Transaction *transaction; /* on the leader */
	Extension extension;
	Slots slots;
	Rejects *rejects;
	Buffer targets; /* the OIDs of all its tables, as an SQL array */

	/*
	 * There are several tables, or a staged or new one.  All are then locked,
	 * and truncated, before the first is loaded.
	 */
	bool is_compound;
	bool has_begun; /* before the driver, to make the tables */
	char copy_reason[ERROR_TEXT_BYTES]; /* the last that the user was told */
} Run;

/* What the closing line and --json report of a table. */
typedef struct Summary
{
	uint64_t rows;
	uint64_t rejected;
	uint64_t good; /* the input's rows, less those that are rejected */
	uint64_t bytes;
	int nworkers;
	const char *method;
	char reason[ERROR_TEXT_BYTES]; /* why not direct; else empty */
	char wal[16];				   /* see docs/reference.md */
	bool frozen;
	bool exclusive; /* other writers were kept out */
	double seconds;

	/* What a merge has made of the good rows, and how many it has deleted. */
	uint64_t inserted;
	uint64_t updated;
	uint64_t unchanged;
	uint64_t skipped;
	uint64_t deleted;

	/* Summed over the workers, to tell what limited the speed. */
	double read_seconds;
	double work_seconds;
	double server_seconds;	  /* the part of work_seconds spent on the server */
	double plain_wal_seconds; /* on uncompressed page images; only with -v */
} Summary;

/* What a direct load has to do with a sharded table; see loader/shard. */
typedef struct ShardRole
{
	bool forwards; /* it is the coordinator's */

	/* Or it is that of a node, which gets tuples that are complete. */
	const char *node; /* its address, or NULL */
	int nnodes;
	int nsiblings; /* its shards after the first */
	const char *const *siblings;
	bool has_index_expressions;
} ShardRole;

/* A shard or a partition with rows of a sharded load, for --verify. */
typedef struct Holding
{
	Connection *connection;
	char *from; /* SQL that gives xmin and the table's columns */
	int copy;	/* which of the shard's copies it is, from 0 */
} Holding;

/* One table and its input, on their way through a run. */
typedef struct TableLoad
{
	Run *run;
	Table *target;
	FileList files;
	int first_file; /* the number of the first of those, among all the run's */
	bool used_savepoints;		 /* so its rows bear several transaction ids */
	bool sequences_await_commit; /* --advance-sequences is yet to be done */

	/*
	 * A staged table's rows go to a temporary table first.  Neighbours may form
	 * a group, which is merged in one statement after the last of them.
	 */
	bool is_staged;
	bool ends_group;
	Merge *merge;	/* NULL until it has been staged */
	Spared *spared; /* NULL without --sync */

	/* What the method is to load, and how: the target, or its staging table. */
	Table *table;
	LoadOptions options;

	Input *input; /* NULL until it has been opened */
	Reader *reader;
	Verifier *verifier; /* NULL without --verify */

	ShardRole role;
	VECTOR(Holding) holdings; /* empty unless shards were loaded directly */

	const Method *method; /* NULL until the driver has chosen one */
	void *method_state;
	Summary summary;
} TableLoad;

#endif
