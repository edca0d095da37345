/*
 * copycontext.c
 *	  Read the row and the column out of the context of COPY's error.
 *
 * The server tells them only in the text that CopyFromErrorCallback() writes,
 * and only a superuser may choose its language.  So no word is relied on, but
 * only what all translations share: the order of the parts, a space before the
 * column's name, and a colon before the value.  These are three of them:
 *
 *	COPY t, line 3, column a: "x"
 *	COPY t, ligne 3, colonne a : « x »
 *	tのCOPY、行 3、列 a: "x"
 */
#include "loader/copyin/copycontext.h"

#include <stdlib.h>

/*
 * If the line is COPY's for this table, return what follows the table's name.
 * Languages that put the name first go on in their own script.
 */
static const char *
skip_heading(const char *line, const char *relname)
{
	bool word_first = strncmp(line, "COPY ", 5) == 0;
	const char *name = word_first ? line + 5 : line;
	const char *rest;

	if (strncmp(name, relname, strlen(relname)) != 0)
		return NULL;
	rest = name + strlen(relname);
	return (word_first ? *rest == ',' : (int8_t) rest[*rest == ' '] < 0) ? rest
																		 : NULL;
}

/*
 * Find the column whose name comes last before the colon, or the end, since a
 * word for "column" may be a name too.  Returns what follows that name.
 */
static const char *
find_column(const Table *table, const char *rest, int *column)
{
	const char *limit = rest + strcspn(rest, ":");
	const char *best_end = NULL;

	for (const char *space = rest; space < limit; space++)
		for (int i = 0; *space == ' ' && i < table->ncolumns; i++)
		{
			const char *name = table->columns[i].name;
			const char *end;

			if (strncmp(space + 1, name, strlen(name)) != 0)
				continue;
			end = space + 1 + strlen(name);
			if ((*end == '\0' || *end == ':' || *end == ' ' ||
				 (int8_t) *end < 0) &&
				(best_end == NULL || end > best_end))
			{
				best_end = end;
				*column = i;
			}
		}
	return best_end;
}

/*
 * Find the value after the colon, and set result->value to it without its
 * quotes.  It stays NULL unless they are of a kind that we know.
 */
static void
find_value(const char *rest, CopyContext *result)
{
	static const char *const quotes[][2] = {
		{": \"", "\""}, {": « ", " »"}, {": «", "»"}, {": »", "«"}};
	const char *colon = strchr(rest, ':');

	for (size_t i = 0;
		 colon != NULL && result->value == NULL && i < lengthof_array(quotes);
		 i++)
	{
		size_t nopen = strlen(quotes[i][0]);
		size_t nclose = strlen(quotes[i][1]);
		size_t len = strlen(colon);

		if (len < nopen + nclose || strncmp(colon, quotes[i][0], nopen) != 0 ||
			strcmp(colon + len - nclose, quotes[i][1]) != 0)
			continue;
		result->value = colon + nopen;
		result->value_len = len - nopen - nclose;
	}
}

CopyContext
copycontext_parse(const char *context, const Table *table)
{
	CopyContext result = {.column = -1};
	const char *line = context;
	const char *place = NULL;
	char *rest;

	while (line != NULL && (place = skip_heading(line, table->relname)) == NULL)
		if ((line = strchr(line, '\n')) != NULL)
			line++;
	if (place == NULL)
		return result;

	result.nested = line > context;
	result.row = strtoull(place + strcspn(place, "0123456789"), &rest, 10);
	place = find_column(table, rest, &result.column);
	if (place != NULL)
		find_value(place, &result);
	return result;
}
