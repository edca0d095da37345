/*
 * ticker.c
 *	  Call a function at intervals, in a thread of its own.
 */
#include "base/ticker.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"

struct Ticker
{
	int interval_ms;
	void (*tick)(void *arg);
	void *arg;
	pthread_t thread;
	sem_t stopped;
};

/* Run the ticker's thread until ticker_stop. */
static void *
run_ticks(void *arg)
{
	Ticker *ticker = arg;

	for (;;)
	{
		struct timespec until = clock_deadline(ticker->interval_ms);

		if (sem_timedwait(&ticker->stopped, &until) == 0)
			return NULL;
		if (errno == ETIMEDOUT)
			ticker->tick(ticker->arg);
	}
}

Ticker *
ticker_start(int interval_ms, void (*tick)(void *arg), void *arg,
			 LoadError *err)
{
	Ticker *ticker = memory_alloc(1, sizeof(Ticker));
	int failure;

	*ticker = (Ticker){.interval_ms = interval_ms, .tick = tick, .arg = arg};
	sem_init(&ticker->stopped, 0, 0);
	failure = pthread_create(&ticker->thread, NULL, run_ticks, ticker);
	if (failure == 0)
		return ticker;
	error_set(err, "could not start a thread: %s", strerror(failure));
	sem_destroy(&ticker->stopped);
	free(ticker);
	return NULL;
}

void
ticker_stop(Ticker *ticker)
{
	if (ticker == NULL)
		return;
	sem_post(&ticker->stopped);
	pthread_join(ticker->thread, NULL);
	sem_destroy(&ticker->stopped);
	free(ticker);
}
