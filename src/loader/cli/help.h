/*
 * help.h
 *	  Print the text of --help and --version.
 */
#ifndef BULKFILL_HELP_H
#define BULKFILL_HELP_H

/* Print the usage, every option and the exit statuses to standard output. */
extern void help_print(void);

/* Print the program's name and version to standard output. */
extern void help_print_version(void);

#endif
