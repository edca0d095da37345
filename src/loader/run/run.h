/*
 * run.h
 *	  The state of one run of the program, and of each table that it loads.
 */
#ifndef BULKFILL_RUN_H
#define BULKFILL_RUN_H

#include "base/choice.h"
#include "loader/server/extension.h"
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

	uint64_t max_errors;	 /* UINT64_MAX for "all" */
	const char *reject_file; /* or NULL */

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

typedef struct Method Method;
typedef struct Rejects Rejects;
typedef struct Transaction Transaction;
typedef struct Verifier Verifier;

/* What all the tables of a run share. */
typedef struct Run
{
	const LoadOptions *options;
	Connection *leader;
	Transaction *transaction; /* on the leader */
	Extension extension;
	Rejects *rejects;
} Run;

/* What the closing line and --json report of a table. */
typedef struct Summary
{
	uint64_t rows;
	uint64_t rejected;
	uint64_t bytes;
	int nworkers;
	const char *method;
	char reason[ERROR_TEXT_BYTES]; /* why not direct; else empty */
	char wal[16];				   /* see docs/reference.md */
	bool frozen;

	/* Summed over the workers, to tell what limited the speed. */
	double read_seconds;
	double work_seconds;
	double server_seconds;	  /* the part of work_seconds spent on the server */
	double plain_wal_seconds; /* on uncompressed page images; only with -v */
} Summary;

/* One table and its input, on their way through a run. */
typedef struct TableLoad
{
	Run *run;
	Table *table;
	FileList files;
	Reader *reader;
	Verifier *verifier; /* NULL without --verify */

	const Method *method; /* NULL until the driver has chosen one */
	void *method_state;
	bool used_savepoints;		 /* so its rows bear several transaction ids */
	bool sequences_await_commit; /* --advance-sequences is yet to be done */
	Summary summary;
} TableLoad;

#endif
