/*
 * turns.c
 *	  Print the megabytes per second at which a CSV file's blocks can be cut.
 *
 * Workers read and survey blocks side by side, so that is done beforehand here.
 * What remains is done in turns, and this takes the worst case: every turn is
 * handed to a thread that has gone to sleep.
 */
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "input/feed.h"

#define NUM_BLOCKS ((size_t) 2000)

static const Syntax csv = {.quote = '"', .escape = '"', .line_char = '\n'};

static Buffer input;
static size_t nblocks;
static Survey surveys[NUM_BLOCKS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_came = PTHREAD_COND_INITIALIZER;
static size_t turn;
static Lexer lexer;

static void *
cut_every_other_block(void *first)
{
	for (size_t block = *(size_t *) first; block < nblocks; block += 2)
	{
		pthread_mutex_lock(&lock);
		while (turn < block)
			pthread_cond_wait(&turn_came, &lock);
		survey_find_row_ends(surveys[block], &csv, &lexer,
							 input.data + block * FEED_BLOCK_BYTES,
							 FEED_BLOCK_BYTES);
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

	nblocks = fread(buffer_reserve(&input, NUM_BLOCKS * FEED_BLOCK_BYTES),
					FEED_BLOCK_BYTES, NUM_BLOCKS, stdin);
	for (size_t block = 0; block < nblocks; block++)
		surveys[block] = survey_block(
			&csv, input.data + block * FEED_BLOCK_BYTES, FEED_BLOCK_BYTES);

	start = now();
	if (pthread_create(&other, NULL, cut_every_other_block, &firsts[1]) != 0)
		return 1;
	cut_every_other_block(&firsts[0]);
	pthread_join(other, NULL);
	printf("%.0f\n",
		   (double) (nblocks * FEED_BLOCK_BYTES) / 1e6 / (now() - start));
	return 0;
}
