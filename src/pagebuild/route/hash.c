/*
 * hash.c
 *	  The hash by which the server chooses a hash partition.
 *
 * Pure.  The state is three words, which take in twelve bytes at a time.
 */
#include "pagebuild/route/hash.h"

#include <stdbool.h>
#include <string.h>

#define INITIAL_STATE (0x9E3779B9U + 3923095U)
#define PARTITION_SEED_HIGH 0x7A5B2236U
#define PARTITION_SEED_LOW 0x7996DCFDU

typedef struct HashState
{
	uint32_t a;
	uint32_t b;
	uint32_t c;
} HashState;

static inline uint32_t
rotate(uint32_t word, int bits)
{
	return (word << bits) | (word >> (32 - bits));
}

/*
 * Do one of the six steps of lookup3's mix.  The words come back moved round
 * by one place, so that the same code serves for every step.
 */
static inline HashState
absorb_step(HashState s, int bits)
{
	return (HashState){s.b, s.c + s.b, (s.a - s.c) ^ rotate(s.c, bits)};
}

/* Do one of the seven steps of lookup3's final mix, moving the words too. */
static inline HashState
finish_step(HashState s, int bits)
{
	return (HashState){s.b, (s.c ^ s.b) - rotate(s.b, bits), s.a};
}

/* Add three words of input to the state, and mix it. */
static inline HashState
absorb(HashState s, uint32_t a, uint32_t b, uint32_t c)
{
	s = (HashState){s.a + a, s.b + b, s.c + c};
	s = absorb_step(absorb_step(absorb_step(s, 4), 6), 8);
	return absorb_step(absorb_step(absorb_step(s, 16), 19), 4);
}

/*
 * Return the state for a key of len bytes, with or without the seed mixed in.
 */
static inline HashState
start(size_t len, bool seeded)
{
	uint32_t word = INITIAL_STATE + (uint32_t) len;
	HashState state = {word, word, word};

	return seeded ? absorb(state, PARTITION_SEED_HIGH, PARTITION_SEED_LOW, 0)
				  : state;
}

/* Add the last three words of input, and reduce the state to the hash. */
static inline uint64_t
finish(HashState s, uint32_t a, uint32_t b, uint32_t c)
{
	s = (HashState){s.a + a, s.b + b, s.c + c};
	s = finish_step(finish_step(finish_step(s, 14), 11), 25);
	s = finish_step(finish_step(finish_step(s, 16), 4), 14);
	s = finish_step(s, 24);
	return ((uint64_t) s.a << 32) | s.b;
}

static inline uint64_t
hash_bytes(const char *bytes, size_t len, bool seeded)
{
	HashState state = start(len, seeded);
	uint32_t words[3];

	for (; len >= sizeof(words); len -= sizeof(words), bytes += sizeof(words))
	{
		memcpy(words, bytes, sizeof(words));
		state = absorb(state, words[0], words[1], words[2]);
	}

	/* The last word's lowest byte stays zero, in either byte order. */
	memset(words, 0, sizeof(words));
	memcpy(words, bytes, len);
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
	words[2] <<= 8;
#endif
	return finish(state, words[0], words[1], words[2]);
}

static inline uint64_t
hash_integer(int64_t number, bool seeded)
{
	uint32_t high = (uint32_t) ((uint64_t) number >> 32);
	uint32_t word = (uint32_t) number ^ (number < 0 ? ~high : high);

	return finish(start(sizeof(word), seeded), word, 0, 0);
}

uint64_t
hash_key_bytes(const char *bytes, size_t len)
{
	return hash_bytes(bytes, len, true);
}

uint64_t
hash_key_integer(int64_t number)
{
	return hash_integer(number, true);
}

int32_t
hash_plain_bytes(const char *bytes, size_t len)
{
	return (int32_t) (uint32_t) hash_bytes(bytes, len, false);
}

int32_t
hash_plain_integer(int64_t number)
{
	return (int32_t) (uint32_t) hash_integer(number, false);
}
