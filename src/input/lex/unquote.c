/*
 * unquote.c
 *	  From a field as it is written to the string that COPY would make of it.
 *
 * The results must agree with the server's CopyReadAttributesCSV() and
 * CopyReadAttributesText().
 */
#include "input/lex/unquote.h"

#include "base/ascii.h"
#include "input/lex/kernel.h"

/*
 * Copy a quoted stretch to *out without its escapes, and advance *out.  next is
 * just past the opening quote; the result is just past the closing one, or
 * "end" if there is none.  Plain bytes are copied eight at a time.
 */
static const char *
copy_quoted(const Syntax *syntax, const char *next, const char *end, char **out)
{
	const char quote = syntax->quote;
	const char escape = syntax->escape;
	char *written = *out;

	while (next < end)
	{
		uint64_t word = load_le64(next);
		uint64_t found = find_byte(word, quote) | find_byte(word, escape);
		size_t nplain =
			found != 0 ? (size_t) __builtin_ctzll(found) / 8 : sizeof(word);
		char c;

		nplain =
			nplain < (size_t) (end - next) ? nplain : (size_t) (end - next);
		memcpy(written, next, sizeof(word));
		written += nplain;
		next += nplain;
		if (found == 0 || next == end)
			continue;

		c = *next++;
		if (c == escape && next < end && (*next == escape || *next == quote))
			c = *next++;
		else if (c == quote)
			break;
		*written++ = c;
	}
	*out = written;
	return next;
}

size_t
unquote_csv(const Syntax *syntax, const char *bytes, size_t len, char *out,
			Findings *findings)
{
	const char *end = bytes + len;
	const char *next = bytes;
	char *written = out;

	while (next < end)
	{
		char c = *next++;

		if (c == syntax->quote)
		{
			bool at_start = next == bytes + 1;

			next = copy_quoted(syntax, next, end, &written);
			findings->quoted = true;
			findings->stray_quote |= !at_start || next < end;
			continue;
		}
		if (c == '\r' || c == '\n')
			findings->line_end = c;
		*written++ = c;
	}
	return (size_t) (written - out);
}

size_t
unquote_doubled(char quote, const char *data, const uint64_t *marks,
				size_t start, size_t end, char *out)
{
	char *written = out;

	for (size_t stripe = start - start % STRIPE_BYTES; stripe < end;
		 stripe += STRIPE_BYTES)
	{
		uint64_t bits = marks[stripe / STRIPE_BYTES];

		if (start > stripe)
			bits &= UINT64_MAX << (start - stripe);
		if (end - stripe < STRIPE_BYTES)
			bits &= ~(UINT64_MAX << (end - stripe));
		while (bits != 0)
		{
			size_t second = stripe + (size_t) __builtin_ctzll(bits) + 1;

			if (second == end || data[second - 1] != quote ||
				data[second] != quote)
				return SIZE_MAX;
			written = memory_copy_run(written, data + start, second - start);
			start = second + 1;
			bits &= bits - 1;
			bits &= bits - 1;
		}
	}
	return (size_t) (memory_copy_run(written, data + start, end - start) - out);
}

static inline bool
is_octal(char c)
{
	return c >= '0' && c <= '7';
}

/*
 * Decode the text escape whose backslash is just before *next, and advance
 * *next past it.  It is up to three octal digits, "x" and up to two hex digits,
 * a letter for a control character, or a byte that stands for itself.
 */
static char
read_escape(const char **next, const char *end, Findings *findings)
{
	static const char letters[] = "bfnrtv";
	const char *at = *next;
	const char *letter = *at != '\0' ? strchr(letters, *at) : NULL;
	unsigned value = 0;

	if (is_octal(*at))
		while (*next < end && *next < at + 3 && is_octal(**next))
			value = value * 8 + (unsigned) (*(*next)++ - '0');
	else if (*at == 'x' && at + 1 < end && hex_value(at[1]) >= 0)
		for ((*next)++;
			 *next < end && *next < at + 3 && hex_value(**next) >= 0;)
			value = value * 16 + (unsigned) hex_value(*(*next)++);
	else
	{
		(*next)++;
		findings->short_hex_at_end = *at == 'x' && *next == end;
		if (*at == '.' && findings->marker == NULL)
			findings->marker = at - 1;
		return letter != NULL ? "\b\f\n\r\t\v"[letter - letters] : *at;
	}
	findings->short_hex_at_end = *at == 'x' && *next == end && *next < at + 3;
	findings->made_high_byte |= (int8_t) value <= 0;
	return (char) value;
}

size_t
unquote_text(const char *bytes, size_t len, char *out, Findings *findings)
{
	const char *end = bytes + len;
	const char *next = bytes;
	char *written = out;

	while (next < end)
	{
		char c = *next++;

		if (c == '\r' || c == '\n')
			findings->line_end = c;
		if (c != '\\')
			*written++ = c;
		else if (next < end)
			*written++ = read_escape(&next, end, findings);
		else
			findings->ends_in_backslash = true;
	}
	return (size_t) (written - out);
}
