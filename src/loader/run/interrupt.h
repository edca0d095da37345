/*
 * interrupt.h
 *	  Turn Ctrl-C, SIGTERM and SIGHUP into an orderly failure.
 */
#ifndef BULKFILL_INTERRUPT_H
#define BULKFILL_INTERRUPT_H

#include "input/reader.h"

/* From here on, a signal ends the process with an error. */
extern void interrupt_catch(void);

/*
 * From here on, a signal cancels all statements and stops this reader.  Only a
 * second one ends the process, in case the server does not answer.
 */
extern void interrupt_watch(Reader *reader);
extern void interrupt_unwatch(void);

/* Set the exit status for a signal that ends the process. */
extern void interrupt_set_outcome(Outcome outcome);

/* Returns false, and says so in err, once a signal has come. */
extern bool interrupt_check(LoadError *err);

#endif
