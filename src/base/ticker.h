/*
 * ticker.h
 *	  Call a function at intervals, in a thread of its own.
 */
#ifndef BULKFILL_TICKER_H
#define BULKFILL_TICKER_H

#include "base/error.h"

typedef struct Ticker Ticker;

/*
 * Start calling tick(arg), with a pause of interval_ms before each call.
 * Returns NULL if no thread can be had.
 */
extern Ticker *ticker_start(int interval_ms, void (*tick)(void *arg), void *arg,
							LoadError *err);

/* Wait for a call that is under way, and free the ticker.  Accepts NULL. */
extern void ticker_stop(Ticker *ticker);

#endif
