/*
 * utf8.h
 *	  What counts as a UTF-8 character, by the server's rules.
 *
 * What is valid here must agree with the server's pg_utf8_islegal().
 */
#ifndef BULKFILL_UTF8_H
#define BULKFILL_UTF8_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/*
 * The length of the character that starts bytes, of which len > 0 are there;
 * or 0 for a NUL, a cut-off or overlong form, a surrogate, or a code point
 * past U+10FFFF.
 */
static inline size_t
utf8_char_length(const char *bytes, size_t len)
{
	const unsigned char *s = (const unsigned char *) bytes;
	size_t need;

	if (s[0] < 0x80)
		return s[0] != 0;
	if (s[0] < 0xC2 || s[0] > 0xF4)
		return 0;

	need = 2 + (size_t) (s[0] >= 0xE0) + (size_t) (s[0] >= 0xF0);
	if (len < need)
		return 0;
	for (size_t i = 1; i < need; i++)
		if ((s[i] & 0xC0) != 0x80)
			return 0;

	if ((s[0] == 0xE0 && s[1] < 0xA0) || (s[0] == 0xED && s[1] > 0x9F) ||
		(s[0] == 0xF0 && s[1] < 0x90) || (s[0] == 0xF4 && s[1] > 0x8F))
		return 0;
	return need;
}

/* How many bytes at the start are whole, valid characters. */
static inline size_t
utf8_valid_length(const char *bytes, size_t len)
{
	const uint64_t ones = UINT64_C(0x0101010101010101);
	size_t done = 0;

	while (done < len)
	{
		uint64_t word = 0;
		size_t step = sizeof(word);

		/* Subtracting one sets the high bit of a NUL. */
		if (len - done >= sizeof(word))
			memcpy(&word, bytes + done, sizeof(word));
		if (((word | (word - ones)) & (ones << 7)) != 0)
			step = utf8_char_length(bytes + done, len - done);
		if (step == 0)
			break;
		done += step;
	}
	return done;
}

/* Return the code point of a valid character of len > 1 bytes. */
static inline uint32_t
utf8_decode(const char *bytes, size_t len)
{
	uint32_t code = (uint8_t) bytes[0] & (0x7F >> len);

	for (size_t i = 1; i < len; i++)
		code = code << 6 | (bytes[i] & 0x3F);
	return code;
}

/* Write a code point, in up to four bytes.  Returns their number. */
static inline size_t
utf8_encode(uint32_t code, char *out)
{
	static const uint8_t lead[] = {0, 0, 0xC0, 0xE0, 0xF0};
	size_t len = 1 + (size_t) (code >= 0x80) + (size_t) (code >= 0x800) +
				 (size_t) (code >= 0x10000);

	for (size_t i = len - 1; i > 0; i--, code >>= 6)
		out[i] = (char) (0x80 | (code & 0x3F));
	out[0] = (char) (lead[len] | code);
	return len;
}

/* UTF-16's halves of a character past U+FFFF. */
#define IS_HIGH_SURROGATE(unit) (((unit) &0xFC00) == 0xD800)
#define IS_LOW_SURROGATE(unit) (((unit) &0xFC00) == 0xDC00)
#define JOIN_SURROGATES(high, low) \
	(0x10000 + (((high) &0x3FF) << 10) + ((low) &0x3FF))

#endif
