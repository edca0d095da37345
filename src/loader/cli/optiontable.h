/*
 * optiontable.h
 *	  What the command line can say, and the one table of its options.
 */
#ifndef BULKFILL_OPTIONTABLE_H
#define BULKFILL_OPTIONTABLE_H

#include "loader/cli/argument.h"
#include "loader/display/progress.h"
#include "loader/run/run.h"

#define MAX_WORKERS 1024

/* Each part of the program is given only its own group. */
typedef struct Options
{
	ConnectionOptions connection;
	InputOptions input;
	LoadOptions load;
	DisplayOptions display;

	const char *table; /* NULL with --tables */
	FileList files;	   /* with --tables, each may start with TABLE= */

	bool wants_recovery;
	bool wants_help;
	bool wants_version;
} Options;

/* One option; or with no name, the heading of those below it in --help. */
typedef struct OptionSpec
{
	const char *name;
	int has_argument; /* as getopt_long has it */
	char letter;	  /* or NUL */

	/* Store the argument, in the member of Options at this offset. */
	void (*take)(void *member, Argument argument);
	size_t offset;

	const char *placeholder; /* what follows the name in --help */
	const char *help;
} OptionSpec;

/* In the order of --help. */
extern const OptionSpec option_table[];
extern const int option_table_length;

#endif
