/*
 * program.h
 *	  Run the shell command whose output is the input.
 */
#ifndef BULKFILL_PROGRAM_H
#define BULKFILL_PROGRAM_H

#include <sys/types.h>

#include "base/error.h"

/* What messages call such an input, since its command may hold a password. */
#define PROGRAM_OUTPUT_NAME "program output"

/*
 * Start the command, and set *pid.  Returns the descriptor from which to read
 * its output, or -1.  It shares our standard input and standard error.
 */
extern int program_start(const char *command, pid_t *pid, LoadError *err);

/*
 * Find out, without waiting, whether the program has ended, and if so set *pid
 * to 0.  Returns false if it has failed.
 */
extern bool program_poll(pid_t *pid, LoadError *err);

/* Ask a program whose output is no longer wanted to end.  Accepts 0. */
extern void program_abandon(pid_t pid);

#endif
