/*
 * turns.c
 *	  Print the megabytes per second at which a CSV file's slices can be cut.
 *
 * Workers read and survey slices side by side, so that is done beforehand here.
 * What remains is done in turns, and this takes the worst case: every turn is
 * handed to a thread that has gone to sleep.
 */
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "input/feed.h"

#define NUM_SLICES ((size_t) 2000)

static const Syntax csv = {.quote = '"', .escape = '"', .line_char = '\n'};

static Buffer input;
static size_t nslices;
static Survey surveys[NUM_SLICES];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_came = PTHREAD_COND_INITIALIZER;
static size_t turn;
static Lexer lexer;

static void *
cut_every_other_slice(void *first)
{
	for (size_t slice = *(size_t *) first; slice < nslices; slice += 2)
	{
		pthread_mutex_lock(&lock);
		while (turn < slice)
			pthread_cond_wait(&turn_came, &lock);
		survey_find_row_ends(surveys[slice], &csv, &lexer,
							 input.data + slice * FEED_SLICE_BYTES,
							 FEED_SLICE_BYTES);
		turn++;
		pthread_mutex_unlock(&lock);
		pthread_cond_broadcast(&turn_came);
	}
	return NULL;
}

static double
now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double) time.tv_sec + (double) time.tv_nsec / 1e9;
}

int
main(void)
{
	size_t firsts[] = {0, 1};
	pthread_t other;
	double start;

	nslices = fread(buffer_reserve(&input, NUM_SLICES * FEED_SLICE_BYTES),
					FEED_SLICE_BYTES, NUM_SLICES, stdin);
	for (size_t slice = 0; slice < nslices; slice++)
		surveys[slice] = survey_slice(
			&csv, input.data + slice * FEED_SLICE_BYTES, FEED_SLICE_BYTES);

	start = now();
	if (pthread_create(&other, NULL, cut_every_other_slice, &firsts[1]) != 0)
		return 1;
	cut_every_other_slice(&firsts[0]);
	pthread_join(other, NULL);
	printf("%.0f\n",
		   (double) (nslices * FEED_SLICE_BYTES) / 1e6 / (now() - start));
	return 0;
}
