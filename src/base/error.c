/*
 * error.c
 *	  Errors as values.
 */
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/utf8.h"

/* Enough to recognise a value by, and short enough for one line. */
#define EXCERPT_BYTES 80

/* Format the calling function's variable arguments into the array "text". */
#define FORMAT_INTO(text, format) \
	do \
	{ \
		va_list args; \
		va_start(args, format); \
		(void) vsnprintf(text, sizeof(text), format, args); \
		va_end(args); \
	} while (0)

bool
error_set(LoadError *err, const char *format, ...)
{
	LoadError fresh = {.outcome = OUTCOME_FAILED};

	/* The arguments may point into *err. */
	FORMAT_INTO(fresh.message, format);
	*err = fresh;
	return false;
}

bool
error_set_malformed(LoadError *err, const char *format, ...)
{
	LoadError fresh = {.outcome = OUTCOME_FAILED,
					   .sqlstate = SQLSTATE_BAD_COPY_FORMAT};

	FORMAT_INTO(fresh.message, format);
	*err = fresh;
	return false;
}

bool
error_set_usage(LoadError *err, const char *format, ...)
{
	LoadError fresh = {.outcome = OUTCOME_USAGE};

	FORMAT_INTO(fresh.message, format);
	*err = fresh;
	return false;
}

bool
error_set_errno(LoadError *err, const char *format, ...)
{
	int saved_errno = errno;
	char message[ERROR_TEXT_BYTES];

	FORMAT_INTO(message, format);
	return error_set(err, "%s: %s", message, strerror(saved_errno));
}

void
error_detail(LoadError *err, const char *format, ...)
{
	FORMAT_INTO(err->detail, format);
}

void
error_hint(LoadError *err, const char *format, ...)
{
	FORMAT_INTO(err->hint, format);
}

void
error_sqlstate(LoadError *err, const char *sqlstate)
{
	(void) snprintf(err->sqlstate, sizeof(err->sqlstate), "%s", sqlstate);
}

void
error_column(LoadError *err, const char *name)
{
	error_escape(err->column, sizeof(err->column), name, strlen(name));
}

void
error_value(LoadError *err, const char *bytes, size_t len)
{
	err->has_value = true;
	err->value = error_excerpt(bytes, len);
}

/*
 * Write the first character of bytes to "shown" as a string, escaped if it is
 * invalid or a control character.  Returns how many bytes were consumed.
 */
static size_t
escape_char(char shown[static 8], const char *bytes, size_t len)
{
	const unsigned char *s = (const unsigned char *) bytes;
	size_t n = utf8_char_length(bytes, len);

	if (s[0] == '\n' || s[0] == '\r' || s[0] == '\t')
		(void) snprintf(shown, 8, "\\%c",
						s[0] == '\n' ? 'n' : (s[0] == '\r' ? 'r' : 't'));
	else if (n == 0 || s[0] < 0x20 || s[0] == 0x7F)
		(void) snprintf(shown, 8, "\\x%02x", s[0]);
	else if (s[0] == 0xC2 && s[1] < 0xA0) /* the C1 controls */
		(void) snprintf(shown, 8, "\\u%04x", s[1]);
	else
		(void) snprintf(shown, 8, "%.*s", (int) n, bytes);
	return n > 0 ? n : 1;
}

void
error_escape(char *out, size_t out_bytes, const char *bytes, size_t len)
{
	size_t used = 0;

	for (size_t i = 0; i < len;)
	{
		char shown[8];
		size_t shown_len;

		i += escape_char(shown, bytes + i, len - i);
		shown_len = strlen(shown);
		if (used + shown_len + sizeof("...") > out_bytes)
		{
			memcpy(out + used, "...", sizeof("..."));
			return;
		}
		memcpy(out + used, shown, shown_len + 1);
		used += shown_len;
	}
	out[used] = '\0';
}

/* Return the length of the first character if it is shown as it is, else 0. */
static size_t
measure_plain_char(const char *bytes, size_t len)
{
	char shown[8];
	size_t n = escape_char(shown, bytes, len);

	return strlen(shown) == n ? n : 0;
}

void
error_quote_for_shell(Buffer *out, const char *bytes, size_t len)
{
	size_t n = 1;
	bool escapes;

	for (size_t i = 0; i < len && n > 0; i += n)
		n = measure_plain_char(bytes + i, len - i);
	escapes = n == 0;

	buffer_printf(out, "%s'", escapes ? "$" : "");
	for (size_t i = 0; i < len; i += n != 0 ? n : 1)
	{
		n = measure_plain_char(bytes + i, len - i);
		if (escapes && (n == 0 || bytes[i] == '\'' || bytes[i] == '\\'))
			buffer_printf(out, "\\x%02x", (unsigned char) bytes[i]);
		else if (bytes[i] == '\'')
			buffer_printf(out, "'\\''");
		else
			buffer_append(out, bytes + i, n);
	}
	buffer_printf(out, "'");
}

Excerpt
error_excerpt(const char *bytes, size_t len)
{
	Excerpt excerpt;

	error_escape(excerpt.text, EXCERPT_BYTES, bytes, len);
	return excerpt;
}

/* Append text to a field of ERROR_TEXT_BYTES, unless it has that already. */
static void
append_new(char *field, const char *separator, const char *text)
{
	size_t len = strlen(field);

	if (strstr(field, text) == NULL)
		snprintf(field + len, ERROR_TEXT_BYTES - len, "%s%s",
				 len > 0 ? separator : "", text);
}

void
error_join(LoadError *err, const LoadError *other)
{
	append_new(err->message, "; ", other->message);
	append_new(err->hint, " ", other->hint);
}
