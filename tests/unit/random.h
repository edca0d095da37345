/*
 * random.h
 *	  Seeded pseudo-random numbers (SplitMix64), the same on every platform.
 *
 * Start a stream with any seed: Random rng = {42};
 */
#ifndef BULKFILL_RANDOM_H
#define BULKFILL_RANDOM_H

#include <stdint.h>

typedef struct Random
{
	uint64_t state;
} Random;

static inline uint64_t
random_next(Random *rng)
{
	uint64_t bits = rng->state += UINT64_C(0x9E3779B97F4A7C15);

	bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
	bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
	return bits ^ (bits >> 31);
}

/* From 0 to limit - 1. */
static inline uint64_t
random_below(Random *rng, uint64_t limit)
{
	return random_next(rng) % limit;
}

/* From low to high, both included. */
static inline int64_t
random_between(Random *rng, int64_t low, int64_t high)
{
	return low + (int64_t) random_below(rng, (uint64_t) (high - low) + 1);
}

#endif
