/*
 * interrupt.h
 *	  Turn Ctrl-C, SIGTERM and SIGHUP into an orderly failure.
 */
#ifndef BULKFILL_INTERRUPT_H
#define BULKFILL_INTERRUPT_H

#include "loader/run/run.h"

/* From here on, a signal ends the process with an error. */
extern void interrupt_catch(void);

/*
 * From here on, a signal cancels all statements and stops their readers.  Only
 * a second one ends the process, in case the server does not answer.
 */
extern void interrupt_watch(const TableLoad *loads, int nloads);
extern void interrupt_unwatch(void);

/* Set the exit status for a signal that ends the process. */
extern void interrupt_set_outcome(Outcome outcome);

/* Returns false, and says so in err, once a signal has come. */
extern bool interrupt_check(LoadError *err);

#endif
