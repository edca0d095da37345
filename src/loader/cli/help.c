/*
 * help.c
 *	  Print the text of --help and --version.
 */
#include "loader/cli/help.h"

#include <stdio.h>

#include "base/version.h"
#include "loader/cli/optiontable.h"

/* The width of all that precedes an option's description, less one space. */
#define NAME_COLUMNS 30

static const char introduction[] =
	"pg_bulkfill loads CSV, COPY, JSON Lines or Parquet files into PostgreSQL tables.\n"
	"\n"
	"Usage:\n"
	"  pg_bulkfill [OPTION]... TABLE [FILE]...\n"
	"  pg_bulkfill [OPTION]... --tables [TABLE=]PATH...\n"
	"\n"
	"With no FILE, or with -, it reads standard input. A FILE may be compressed, or\n"
	"be a folder, or a zip or tar archive. Without --format, it detects how each\n"
	"file is written; with csv, text or binary, it reads exactly as COPY does.\n";

static const char exit_statuses[] =
	"\n"
	"Exit status: 0 committed, 1 failed and rolled back, 2 wrong usage,\n"
	"3 outcome unknown or partial.\n";

/* Print an option's line of --help, with its description aligned. */
static void
print_option(const OptionSpec *spec)
{
	int width = spec->letter != '\0' ? printf("  -%c, ", spec->letter)
									 : printf("      ");

	width += printf("--%s%s", spec->name, spec->placeholder);
	printf("%*s %s\n", width < NAME_COLUMNS ? NAME_COLUMNS - width : 0, "",
		   spec->help);
}

void
help_print(void)
{
	fputs(introduction, stdout);
	for (int i = 0; i < option_table_length; i++)
		if (option_table[i].name == NULL)
			printf("\n%s:\n", option_table[i].help);
		else
			print_option(&option_table[i]);
	fputs(exit_statuses, stdout);
}

void
help_print_version(void)
{
	puts("pg_bulkfill " BULKFILL_VERSION);
}
