/*
 * pglz.c
 *	  A compressor for the server's pglz format.
 *
 * The format is a series of items, each a literal byte or a match: 3 to 273
 * bytes to copy from at most 4095 bytes back.  A control byte before every
 * eight items has a bit set for each match, lowest bit first.  A match is two
 * bytes: the distance's upper four bits over the length less 3, then the rest
 * of the distance.  From a length of 18 on, a third byte holds the excess.
 *
 * Pure; the output depends on the input alone.  Earlier positions are kept as
 * 16-bit numbers that wrap round.  They are only hints: bytes are compared
 * before a match is made.
 */
#include "pagebuild/heap/pglz.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define WINDOW_BYTES 4096
#define SHORTEST_MATCH 3
#define LONG_MATCH 18
#define LONGEST_MATCH (LONG_MATCH + 255)

/* These limits are those of the server's PGLZ_strategy_default. */
#define MIN_INPUT_BYTES 32
#define FIRST_MATCH_BY_BYTES 1024

#define HASHED_BYTES 4
#define MAX_HASH_BITS 13

/*
 * How many earlier positions are tried for one match.  Text seldom has this
 * many.  Fewer would save little time, and leave values with a small alphabet
 * larger than the server makes them.
 */
#define MAX_CANDIDATES 128

/* An index of the input so far: chains of positions with the same hash. */
typedef struct History
{
	const char *bytes;
	size_t len;
	int hash_bits;
	size_t nseen; /* positions before this one are in the chains */

	/* For each hash its latest position, and for that the one before. */
	uint16_t latest[1 << MAX_HASH_BITS];
	uint16_t previous[WINDOW_BYTES];
} History;

typedef struct Match
{
	size_t len;
	size_t distance;
} Match;

/* Where the next item goes, and the control byte that has its bit. */
typedef struct Output
{
	uint8_t *next;
	uint8_t *control;
	unsigned nitems;
} Output;

static inline uint32_t
load32(const char *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* Hash four bytes of input to a table index of the given number of bits. */
static inline uint32_t
hash_word(uint32_t word, int bits)
{
	return (word * 0x9E3779B1U) >> (32 - bits);
}

/* Note a position, and say whether its four bytes were noted within reach. */
static inline bool
sample_repeats(uint16_t *latest, const char *bytes, size_t position)
{
	uint32_t word = load32(bytes + position);
	uint16_t *slot = &latest[hash_word(word, MAX_HASH_BITS)];
	size_t distance = (uint16_t) (position - *slot);

	/* Without a branch, since noise would make it unpredictable. */
	*slot = (uint16_t) position;
	return (load32(bytes + position - distance) == word) &
		   (distance - 1 < WINDOW_BYTES - 1);
}

/*
 * Does the first kilobyte of the input have no repeat at all?  Like the
 * server's pglz_compress(), we take such a value for one that is compressed
 * already, and give up on it.
 */
static bool
starts_with_noise(const char *bytes, size_t len)
{
	uint16_t latest[1 << MAX_HASH_BITS];

	if (len < FIRST_MATCH_BY_BYTES + HASHED_BYTES)
		return false;
	memset(latest, 0, sizeof(latest));
	for (size_t position = 1; position < FIRST_MATCH_BY_BYTES; position++)
	{
		if (sample_repeats(latest, bytes, position))
			return false;
	}
	return true;
}

/*
 * Judge from a fifth of the positions whether the input might shrink enough.
 *
 * Saving a quarter takes three bits from each byte's nine.  A match saves at
 * most 19 bits for each of its positions at which four bytes repeat, so they
 * must repeat at 16% of all positions; in hexadecimal noise they do at 6%.  The
 * offsets have every difference modulo their period once, so whatever the
 * distance of a repeat, one of its positions in each period is seen.
 */
static bool
may_shrink(const char *bytes, size_t len)
{
	static const uint8_t offsets[] = {0, 1, 3, 8, 12, 18};
	const size_t period = 31;
	uint16_t latest[1 << MAX_HASH_BITS];
	size_t nperiods = 0;

	/* Ask for 11%, and a little less so that chance spares short inputs. */
	ptrdiff_t wanted = (ptrdiff_t) (len / (9 * period)) - 3;

	if (wanted <= 0)
		return true;
	memset(latest, 0, sizeof(latest));

	for (size_t start = 1; start + period <= len; start += period)
	{
#pragma GCC unroll 6
		for (size_t i = 0; i < sizeof(offsets); i++)
			wanted -= sample_repeats(latest, bytes, start + offsets[i]);
		if (wanted <= 0)
			return true;

		/* Drift, so as not to see the same fields of every record. */
		start += ++nperiods % 8 == 0;
	}
	return false;
}

/*
 * Start an empty history for an input.  A short input uses only part of the
 * hash table, so that there is less to clear.
 */
static void
history_init(History *history, const char *bytes, size_t len)
{
	int bits = 8;

	while (bits < MAX_HASH_BITS && ((size_t) 1 << bits) < 4 * len)
		bits++;
	history->bytes = bytes;
	history->len = len;
	history->hash_bits = bits;
	history->nseen = 0;
	memset(history->latest, 0, sizeof(uint16_t) << bits);
}

/*
 * Add all positions up to this one to the hash chains.  Returns the previous
 * position with the same hash as this one, the first candidate for a match.
 */
static inline uint16_t
history_advance(History *history, size_t position)
{
	uint16_t before = 0;

	for (size_t i = history->nseen; i <= position; i++)
	{
		uint32_t hash =
			hash_word(load32(history->bytes + i), history->hash_bits);

		before = history->latest[hash];
		history->previous[i % WINDOW_BYTES] = before;
		history->latest[hash] = (uint16_t) i;
	}
	history->nseen = position + 1;
	return before;
}

/* Count the leading bytes, up to limit, in which a and b are equal. */
static inline size_t
common_length(const char *a, const char *b, size_t limit)
{
	size_t len = 0;

	for (; len + sizeof(uint64_t) <= limit; len += sizeof(uint64_t))
	{
		uint64_t x;
		uint64_t y;

		memcpy(&x, a + len, sizeof(x));
		memcpy(&y, b + len, sizeof(y));
		if (x == y)
			continue;
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
		return len + (size_t) __builtin_clzll(x ^ y) / 8;
#else
		return len + (size_t) __builtin_ctzll(x ^ y) / 8;
#endif
	}
	while (len < limit && a[len] == b[len])
		len++;
	return len;
}

/*
 * Find the longest earlier match for the bytes at position; its distance is 0
 * if there is none.  Calls must come in order of position.
 */
static inline Match
find_match(History *history, size_t position)
{
	const char *here = history->bytes + position;
	size_t limit = history->len - position;
	Match best = {HASHED_BYTES - 1, 0};
	size_t passed = 0;
	uint16_t kept;

	if (limit > LONGEST_MATCH)
		limit = LONGEST_MATCH;
	if (limit < HASHED_BYTES)
		return best;

	kept = history_advance(history, position);
	for (int i = 0; i < MAX_CANDIDATES; i++)
	{
		size_t distance = (uint16_t) (position - kept);
		const char *tail = here + best.len + 1 - HASHED_BYTES;

		if (distance <= passed || distance >= WINDOW_BYTES)
			break;

		/* Most candidates fail where they would have to outdo the best. */
		if (load32(tail - distance) == load32(tail))
		{
			size_t len = common_length(here, here - distance, limit);

			if (len > best.len)
				best = (Match){len, distance};
			if (len == limit)
				break;
		}
		passed = distance;
		kept = history->previous[kept % WINDOW_BYTES];
	}
	return best;
}

/* Record an item's kind, starting a new control byte for every eight items. */
static inline void
start_item(Output *output, bool is_match)
{
	unsigned bit = output->nitems++ % 8;

	if (bit == 0)
	{
		output->control = output->next++;
		*output->control = 0;
	}
	*output->control |= (uint8_t) ((unsigned) is_match << bit);
}

/* Emit one byte of input as it is. */
static inline void
put_literal(Output *output, char byte)
{
	start_item(output, false);
	*output->next++ = (uint8_t) byte;
}

/* Emit a match.  The third byte is always written, but kept only if needed. */
static inline void
put_match(Output *output, Match match)
{
	size_t len = match.len < LONG_MATCH ? match.len : LONG_MATCH;

	start_item(output, true);
	output->next[0] =
		(uint8_t) (match.distance >> 8 << 4 | (len - SHORTEST_MATCH));
	output->next[1] = (uint8_t) match.distance;
	output->next[2] = (uint8_t) (match.len - LONG_MATCH);
	output->next += len == LONG_MATCH ? 3 : 2;
}

size_t
pglz_pack(const char *bytes, size_t len, char *out)
{
	uint8_t *start = (uint8_t *) out;
	const uint8_t *too_far = start + (uint64_t) len * 3 / 4;
	Output output = {.next = start, .control = start};
	History history;
	size_t position = 0;

	if (len < MIN_INPUT_BYTES || starts_with_noise(bytes, len) ||
		!may_shrink(bytes, len))
		return 0;

	history_init(&history, bytes, len);
	while (position < len && output.next < too_far)
	{
		Match match = find_match(&history, position);

		if (match.distance == 0)
			put_literal(&output, bytes[position++]);
		else
		{
			put_match(&output, match);
			position += match.len;
		}
	}
	return output.next < too_far ? (size_t) (output.next - start) : 0;
}
