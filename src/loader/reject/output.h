/*
 * output.h
 *	  A file that a load writes skipped rows to.
 */
#ifndef BULKFILL_OUTPUT_H
#define BULKFILL_OUTPUT_H

#include <stdio.h>

#include "loader/target/inputsetup.h"

/* A zeroed Output is closed. */
typedef struct Output
{
	char *path;
	FILE *file;
} Output;

/* Fail, as wrong usage, if the path is one of the inputs under any name. */
extern bool output_spares_inputs(const char *path, FileList inputs,
								 LoadError *err);

/* Open a file in one of fopen's modes. */
extern bool output_open(Output *output, const char *path, const char *mode,
						LoadError *err);

/* Report a failure to write, from errno.  Returns false. */
extern bool output_report_failure(const Output *output, LoadError *err);

/* Make what has been written durable, if the file is open. */
extern bool output_sync(const Output *output, LoadError *err);

/* Close the file, if it is open. */
extern void output_close(Output *output);

#endif
