/*
 * interrupt.h
 *	  Turn Ctrl-C, SIGTERM and SIGHUP into an orderly failure.
 */
#ifndef BULKFILL_INTERRUPT_H
#define BULKFILL_INTERRUPT_H

#include "input/reader.h"

/*
 * Install the handlers.  From here on, a signal ends the process with a
 * message, and with the status from interrupt_set_outcome.
 */
extern void interrupt_catch(void);

/*
 * From here on, make a signal cancel all statements and stop the reader.  Only
 * a second one ends the process, in case the server does not answer.
 */
extern void interrupt_watch(void);

/* Say which reader the workers are using, or with NULL that they use none. */
extern void interrupt_set_reader(Reader *reader);

/* Undo interrupt_watch, if it is in force: a signal ends the process again. */
extern void interrupt_unwatch(void);

/* Set the exit status for a signal that ends the process. */
extern void interrupt_set_outcome(Outcome outcome);

/*
 * Replace the hint that goes with OUTCOME_UNKNOWN.  Call this once at most,
 * before that outcome is set.
 */
extern void interrupt_set_hint(const char *hint);

/* Returns false, and says so in err, once a signal has come. */
extern bool interrupt_check(LoadError *err);

#endif
