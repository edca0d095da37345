/*
 * help.h
 *	  --help and --version.
 */
#ifndef BULKFILL_HELP_H
#define BULKFILL_HELP_H

extern void help_print(void);
extern void help_print_version(void);

#endif
