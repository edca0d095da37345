/*
 * utf8.h
 *	  What counts as a UTF-8 character, by the server's rules.
 */
#ifndef BULKFILL_UTF8_H
#define BULKFILL_UTF8_H

#include <stddef.h>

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

#endif
