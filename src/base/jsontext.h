/*
 * jsontext.h
 *	  The white space and the strings of JSON.
 */
#ifndef BULKFILL_JSONTEXT_H
#define BULKFILL_JSONTEXT_H

#include "base/ascii.h"
#include "base/utf8.h"

#define JSON_UNIT_BYTES 6

/* Skip the four characters that JSON counts as white space. */
static inline const char *
json_skip_space(const char *next, const char *end)
{
	while (next < end && *next <= ' ' &&
		   (*next == ' ' || *next == '\n' || *next == '\t' || *next == '\r'))
		next++;
	return next;
}

/*
 * Find the first quote, backslash or control character, eight bytes at a time.
 * The result is at or past end if there is none.
 */
static inline const char *
json_skip_ordinary(const char *next, const char *end)
{
	for (; next < end; next += 8)
	{
		uint64_t word = load_le64(next);
		uint64_t found = (((word ^ EACH_BYTE('"')) - EACH_BYTE(1)) |
						  ((word ^ EACH_BYTE('\\')) - EACH_BYTE(1)) |
						  (word - EACH_BYTE(' '))) &
						 ~word & EACH_BYTE(0x80);

		if (found != 0)
			return next + __builtin_ctzll(found) / 8;
	}
	return next;
}

/* Return the value of the \uXXXX escape at next, or -1 if there is none. */
static inline int32_t
json_read_unit(const char *next, const char *end)
{
	int32_t unit = 0;

	if (end - next < JSON_UNIT_BYTES || memcmp(next, "\\u", 2) != 0)
		return -1;
	for (int i = 2; i < JSON_UNIT_BYTES; i++)
	{
		if (hex_value(next[i]) < 0)
			return -1;
		unit = unit * 16 + hex_value(next[i]);
	}
	return unit;
}

/*
 * Read the escape at next, and return what follows it, or NULL if it is none.
 * *code is its character; or 0 for a NUL or half a surrogate pair, which no
 * text in the server can hold.
 */
static inline const char *
json_read_escape(const char *next, const char *end, uint32_t *code)
{
	static const char letters[] = "\"\\/bfnrt";
	const char *letter =
		end - next >= 2 ? memchr(letters, next[1], sizeof(letters) - 1) : NULL;
	int32_t unit;
	int32_t low;

	if (letter != NULL)
	{
		*code = (uint8_t) "\"\\/\b\f\n\r\t"[letter - letters];
		return next + 2;
	}
	if ((unit = json_read_unit(next, end)) < 0)
		return NULL;
	next += JSON_UNIT_BYTES;
	*code =
		IS_HIGH_SURROGATE(unit) || IS_LOW_SURROGATE(unit) ? 0 : (uint32_t) unit;
	if (!IS_HIGH_SURROGATE(unit) ||
		!IS_LOW_SURROGATE(low = json_read_unit(next, end)))
		return next;
	*code = (uint32_t) JOIN_SURROGATES(unit, low);
	return next + JSON_UNIT_BYTES;
}

#endif
