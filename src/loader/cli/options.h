/*
 * options.h
 *	  The command line.
 */
#ifndef BULKFILL_OPTIONS_H
#define BULKFILL_OPTIONS_H

#include <stddef.h>

#include "input/chunk/dialect.h"

typedef enum Method
{
	METHOD_AUTO,
	METHOD_DIRECT,
	METHOD_COPY,
	METHOD_PARALLEL_COPY
} Method;

typedef enum Choice
{
	CHOICE_AUTO,
	CHOICE_ON,
	CHOICE_OFF
} Choice;

/* Strings are as the user typed them, and NULL if not given. */
typedef struct Options
{
	const char *dbname;
	const char *host;
	const char *port;
	const char *username;
	Choice password_prompt;

	const char *table;
	int nfiles; /* at least 1; "-" is standard input */
	const char *const *files;

	Dialect dialect;
	const char *columns;
	const char *force_null;
	const char *force_not_null;
	const char *encoding;  /* its canonical name */
	const char *datestyle; /* DMY, MDY or YMD */
	const char *timezone;
	size_t max_row_bytes;

	int jobs;
	bool jobs_given;
	int ncpus;
	Method method;
	Choice wal;
	Choice compress;
	bool truncate;
	bool no_freeze;
	bool advance_sequences;
	bool skip_logical_decoding;
	int lock_timeout_ms; /* -1 if not given */

	uint64_t max_errors; /* UINT64_MAX for "all" */
	const char *reject_file;

	bool verify;
	bool dry_run;
	bool analyze;

	bool progress;
	bool quiet;
	bool verbose;
	bool json;
} Options;

/* Exits by itself for --help, --version and wrong usage. */
extern void options_parse(Options *options, int argc, char **argv);

extern const char *options_method_name(Method method);
extern const char *options_choice_name(Choice choice);

#endif
