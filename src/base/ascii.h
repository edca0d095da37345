/*
 * ascii.h
 *	  Classes of characters, and integers in a fixed byte order.
 *
 * Unlike <ctype.h>, none of this depends on the locale.
 */
#ifndef BULKFILL_ASCII_H
#define BULKFILL_ASCII_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool
is_digit(char c)
{
	return (unsigned char) (c - '0') <= 9;
}

static inline bool
is_letter(char c)
{
	return (unsigned char) ((c | 0x20) - 'a') <= 'z' - 'a';
}

static inline bool
is_line_end(char c)
{
	return c == '\n' || c == '\r';
}

/* How many digits there are from next on. */
static inline size_t
count_digits(const char *next, const char *end)
{
	size_t count = 0;

	while (next + count < end && is_digit(next[count]))
		count++;
	return count;
}

/* Return the value of a hexadecimal digit, or -1 if c is not one. */
static inline int
hex_value(char c)
{
	if (is_digit(c))
		return c - '0';
	return (unsigned char) ((c | 0x20) - 'a') <= 5 ? (c | 0x20) - 'a' + 10 : -1;
}

/* Write two hexadecimal digits for each of len bytes. */
static inline void
write_hex(char *to, const char *bytes, size_t len)
{
	static const char digits[] = "0123456789abcdef";

	for (size_t i = 0; i < len; i++)
	{
		to[2 * i] = digits[(uint8_t) bytes[i] >> 4];
		to[2 * i + 1] = digits[bytes[i] & 15];
	}
}

/* Read a big-endian integer from bytes that need not be aligned. */
static inline uint16_t
load_be16(const char *bytes)
{
	uint16_t word;

	memcpy(&word, bytes, sizeof(word));
	return be16toh(word);
}

/* The same for 32 bits. */
static inline uint32_t
load_be32(const char *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	return be32toh(word);
}

/* The same for 64 bits. */
static inline uint64_t
load_be64(const char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return be64toh(word);
}

/* Read eight bytes as a word whose lowest byte is the first of them. */
static inline uint64_t
load_le64(const char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return le64toh(word);
}

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/*
 * Search the eight bytes of a word for c.  The result is zero if none equals
 * it; otherwise its lowest set bit lies in the lowest byte that does.
 */
static inline uint64_t
find_byte(uint64_t word, char c)
{
	word ^= EACH_BYTE((uint8_t) c);
	return (word - EACH_BYTE(1)) & ~word & EACH_BYTE(0x80);
}

#endif
