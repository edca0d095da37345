/*
 * hash.h
 *	  The hash by which the server chooses a hash partition.
 *
 * It is Bob Jenkins's lookup3, with the server's own initial state and seed,
 * over words in the machine's byte order.  Tables on disk depend on it, so it
 * is the same in every server version.
 */
#ifndef BULKFILL_HASH_H
#define BULKFILL_HASH_H

#include <stddef.h>
#include <stdint.h>

/*
 * Hash a key's bytes.  This must agree with the server's hash_bytes_extended()
 * for the seed HASH_PARTITION_SEED.
 */
extern uint64_t hash_key_bytes(const char *bytes, size_t len);

/*
 * Hash an integer key, as the server's hashint8extended() does for that seed.
 * Equal numbers hash alike, whatever the width of their type.
 */
extern uint64_t hash_key_integer(int64_t number);

/*
 * The same without a seed, and in 32 bits: hash_bytes() and hashint8(), by
 * which Citus chooses a shard.
 */
extern int32_t hash_plain_bytes(const char *bytes, size_t len);
extern int32_t hash_plain_integer(int64_t number);

/*
 * Add one more key's hash to that of a row, which starts at zero.  This must
 * agree with the server's hash_combine64().
 */
static inline uint64_t
hash_add_key(uint64_t row, uint64_t key)
{
	return row ^
		   (key + UINT64_C(0x49A0F4DD15E5A8E3) + (row << 54) + (row >> 7));
}

#endif
