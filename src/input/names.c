/*
 * names.c
 *	  Find the column that a header's field names.
 */
#include "input/names.h"

#include <locale.h>
#include <stdlib.h>
#include <wctype.h>

#include "common/similar.h"
#include "common/utf8.h"

/* More than a name can have, even if lower case is longer. */
#define FOLDED_BYTES 256

typedef struct Folded
{
	size_t len;
	char bytes[FOLDED_BYTES];
} Folded;

struct Names
{
	int ncolumns;
	const char **exact; /* NULL for a column that cannot be loaded */
	Folded *folded;
	locale_t unicode; /* or 0, and only ASCII has case */
};

static bool
is_space(char c)
{
	return c == ' ' || c == '\t';
}

static void
trim(const char **bytes, size_t *len)
{
	while (*len > 0 && is_space((*bytes)[*len - 1]))
		(*len)--;
	for (; *len > 0 && is_space(**bytes); (*len)--)
		(*bytes)++;
}

static uint32_t
decode(const char *bytes, size_t len)
{
	uint32_t code = (uint8_t) bytes[0] & (0x7F >> len);

	for (size_t i = 1; i < len; i++)
		code = code << 6 | (bytes[i] & 0x3F);
	return code;
}

/* False if the text is too long to be a name. */
static bool
fold(const Names *names, const char *bytes, size_t len, Folded *out)
{
	trim(&bytes, &len);
	out->len = 0;
	if (len > FOLDED_BYTES / 2)
		return false;

	for (size_t i = 0; i < len;)
	{
		size_t step = names->unicode ? utf8_char_length(bytes + i, len - i) : 0;

		if (step > 1)
			out->len +=
				utf8_encode(towlower_l(decode(bytes + i, step), names->unicode),
							out->bytes + out->len);
		else
			out->bytes[out->len++] =
				(char) (bytes[i] >= 'A' && bytes[i] <= 'Z' ? bytes[i] | 0x20
														   : bytes[i]);
		i += step > 1 ? step : 1;
	}
	return true;
}

Names *
names_create(const ReaderOptions *options)
{
	Names *names = memory_alloc(1, sizeof(Names));

	names->ncolumns = options->ncolumns;
	names->exact = memory_alloc(options->ncolumns, sizeof(char *));
	names->folded = memory_alloc(options->ncolumns, sizeof(Folded));
	if (strcmp(options->database_encoding, "UTF8") == 0)
		names->unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t) 0);

	for (int i = 0; i < options->ncolumns; i++)
	{
		const char *name = options->columns[i].name;

		if (options->columns[i].loadable &&
			fold(names, name, strlen(name), &names->folded[i]))
			names->exact[i] = name;
	}
	return names;
}

void
names_free(Names *names)
{
	if (names->unicode)
		freelocale(names->unicode);
	free(names->exact);
	free(names->folded);
	free(names);
}

int
names_find(const Names *names, const char *bytes, size_t len)
{
	Folded folded;
	int nmatches = 0;
	int match = -1;

	trim(&bytes, &len);
	if (len == 0 || !fold(names, bytes, len, &folded))
		return -1;
	for (int i = 0; i < names->ncolumns; i++)
	{
		if (names->exact[i] == NULL || names->folded[i].len != folded.len ||
			memcmp(names->folded[i].bytes, folded.bytes, folded.len) != 0)
			continue;
		if (strlen(names->exact[i]) == len &&
			memcmp(names->exact[i], bytes, len) == 0)
			return i;
		nmatches++;
		match = i;
	}
	return nmatches == 1 ? match : -1;
}

void
names_explain_unknown(const Names *names, const char *bytes, size_t len,
					  LoadError *err)
{
	Excerpt name;
	const char *near;

	trim(&bytes, &len);
	name = error_excerpt(bytes, len);
	near = similar_name(name.text, names->exact, names->ncolumns);
	if (near != NULL)
		error_detail(err, "\"%s\" names no column; perhaps \"%s\" was meant.",
					 name.text, near);
	else
		error_detail(err, "\"%s\" names no column that can be loaded.",
					 name.text);
}
