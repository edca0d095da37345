/*
 * options.h
 *	  The command line.
 */
#ifndef BULKFILL_OPTIONS_H
#define BULKFILL_OPTIONS_H

#include "loader/cli/optiontable.h"

/* Exits by itself for --help, --version and wrong usage. */
extern void options_parse(Options *options, int argc, char **argv);

#endif
