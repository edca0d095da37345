/*
 * clock.h
 *	  Measure time, and wait for it.
 */
#ifndef BULKFILL_CLOCK_H
#define BULKFILL_CLOCK_H

#include <time.h>

/* Seconds on a monotonic clock. */
extern double clock_now(void);

/*
 * Return the time of day that lies this far ahead, as the deadline for a timed
 * wait of a second at most.
 */
extern struct timespec clock_deadline(int milliseconds);

#endif
