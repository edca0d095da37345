/*
 * options.h
 *	  Parse the command line, and refuse options that contradict each other.
 */
#ifndef BULKFILL_OPTIONS_H
#define BULKFILL_OPTIONS_H

#include "loader/cli/optiontable.h"

/*
 * Fill *options from the command line, with defaults for what is not given.
 * This exits by itself for --help, --version and wrong usage.
 */
extern void options_parse(Options *options, int argc, char **argv);

#endif
