/*
 * interrupt.h
 *	  Turn Ctrl-C, SIGTERM and SIGHUP into an orderly failure.
 */
#ifndef BULKFILL_INTERRUPT_H
#define BULKFILL_INTERRUPT_H

#include "input/reader.h"

/* From here on, a signal cancels all statements and stops this reader. */
extern void interrupt_watch(Reader *reader);
extern void interrupt_unwatch(void);

/* Returns false, and says so in err, once a signal has come. */
extern bool interrupt_check(LoadError *err);

#endif
