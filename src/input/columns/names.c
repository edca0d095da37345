/*
 * names.c
 *	  Find the column that a header's field names.
 */
#include "input/columns/names.h"

#include <locale.h>
#include <stdlib.h>
#include <wctype.h>

#include "base/ascii.h"
#include "base/similar.h"
#include "base/utf8.h"

/* More than a name can have, even if lower case is longer. */
#define FOLDED_BYTES 256

/* The server cuts a longer name short, as truncate_identifier() does. */
#define NAME_MAX_BYTES 63

/* A name in lower case.  Of a longer text, only the start. */
typedef struct Folded
{
	size_t len;
	char bytes[FOLDED_BYTES];
} Folded;

/* The two forms in which names are compared. */
typedef struct Spelling
{
	Folded lower;
	Folded letters; /* and digits, without spaces and punctuation */
} Spelling;

struct Names
{
	int ncolumns;
	const char **exact; /* NULL for a column that cannot be loaded */
	Spelling *spellings;
	locale_t unicode; /* or 0, and only ASCII has case */
};

static bool
is_space(char c)
{
	return c == ' ' || c == '\t';
}

/* Narrow a string to leave out the spaces and tabs at both its ends. */
static void
trim(const char **bytes, size_t *len)
{
	while (*len > 0 && is_space((*bytes)[*len - 1]))
		(*len)--;
	for (; *len > 0 && is_space(**bytes); (*len)--)
		(*bytes)++;
}

/*
 * Is this a non-ASCII space, dash, quote or the like, which a loose match
 * ignores?  Marks and symbols are not included, as they tell names apart.
 */
static bool
is_unicode_punctuation(uint32_t code)
{
	return code == 0xA0 || (code >= 0x2000 && code <= 0x206F) ||
		   (code >= 0x3000 && code <= 0x3002) || code == 0xFEFF;
}

/* Append one character to a folded name, or drop it if there is no room. */
static void
append_folded(Folded *out, const char *bytes, size_t len)
{
	if (out->len + len > FOLDED_BYTES)
		return;
	memcpy(out->bytes + out->len, bytes, len);
	out->len += len;
}

/*
 * Work out the two forms in which a name is compared.  For "Order ID" they are
 * "order id" and "orderid".
 */
static void
spell(const Names *names, const char *bytes, size_t len, Spelling *out)
{
	out->lower.len = out->letters.len = 0;
	for (size_t i = 0, step; i < len && out->letters.len < FOLDED_BYTES / 2;
		 i += step)
	{
		char lower[4] = {
			(char) (is_letter(bytes[i]) ? bytes[i] | 0x20 : bytes[i])};
		size_t nlower = 1;
		bool kept =
			is_letter(bytes[i]) || is_digit(bytes[i]) || (int8_t) bytes[i] < 0;

		step = names->unicode ? utf8_char_length(bytes + i, len - i) : 0;
		if (step > 1)
		{
			uint32_t code = utf8_decode(bytes + i, step);

			nlower = utf8_encode(towlower_l(code, names->unicode), lower);
			kept = !is_unicode_punctuation(code);
		}
		else
			step = 1;
		append_folded(&out->lower, lower, nlower);
		if (kept)
			append_folded(&out->letters, lower, nlower);
	}
}

static bool
starts_with(const Folded *text, const Folded *start)
{
	return text->len >= start->len &&
		   memcmp(text->bytes, start->bytes, start->len) == 0;
}

static bool
equals(const Folded *a, const Folded *b)
{
	return a->len == b->len && starts_with(a, b);
}

Names *
names_create(const ReaderOptions *options)
{
	Names *names = memory_alloc(1, sizeof(Names));

	names->ncolumns = options->ncolumns;
	names->exact = memory_alloc(options->ncolumns, sizeof(char *));
	names->spellings = memory_alloc(options->ncolumns, sizeof(Spelling));
	if (strcmp(options->database_encoding, "UTF8") == 0)
		names->unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t) 0);

	for (int i = 0; i < options->ncolumns; i++)
	{
		const char *name = options->columns[i].name;
		size_t len = strlen(name);

		if (column_takes_field(&options->columns[i]))
			names->exact[i] = name;
		trim(&name, &len);
		spell(names, name, len, &names->spellings[i]);
	}
	return names;
}

void
names_free(Names *names)
{
	if (names->unicode)
		freelocale(names->unicode);
	free(names->exact);
	free(names->spellings);
	free(names);
}

/*
 * Tell how well a header's field fits one column's name.  bytes is the trimmed
 * field, and "field" is its spelling.
 */
static NameFit
judge_fit(const Names *names, int column, const char *bytes, size_t len,
		  const Spelling *field)
{
	const Spelling *name = &names->spellings[column];
	const char *exact = names->exact[column];

	if (exact == NULL || !starts_with(&field->letters, &name->letters))
		return FIT_NONE;
	if (bytes_equal(bytes, len, exact))
		return FIT_EXACT;
	if (equals(&field->lower, &name->lower))
		return FIT_CASE;
	if (name->letters.len == 0)
		return FIT_NONE;
	if (field->letters.len == name->letters.len)
		return FIT_LOOSE;

	/*
	 * The field goes on beyond the name, so it fits only if the server had no
	 * room for its next character.  One of several bytes is cut off whole.
	 */
	return strlen(exact) + ((int8_t) field->letters.bytes[name->letters.len] < 0
								? 4
								: 1) >
				   NAME_MAX_BYTES
			   ? FIT_CUT
			   : FIT_NONE;
}

NameMatch
names_find(const Names *names, const char *bytes, size_t len)
{
	NameMatch best = {FIT_NONE, -1, -1};
	Spelling field;

	if (len == 0)
		return best;
	trim(&bytes, &len);
	spell(names, bytes, len, &field);
	for (int i = 0; len > 0 && i < names->ncolumns; i++)
	{
		NameFit fit = judge_fit(names, i, bytes, len, &field);

		if (fit > best.fit)
			best = (NameMatch){fit, i, -1};
		else if (fit == best.fit && fit != FIT_NONE)
			best.rival = i;
	}
	return best;
}

int
names_find_near(const Names *names, const char *bytes, size_t len)
{
	const char *near;

	trim(&bytes, &len);
	near = similar_name(error_excerpt(bytes, len).text, names->exact,
						names->ncolumns);
	for (int i = 0; near != NULL && i < names->ncolumns; i++)
		if (names->exact[i] == near)
			return i;
	return -1;
}
