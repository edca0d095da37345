/*
 * similar.c
 *	  Suggest the name that was probably meant.
 *
 * Pure, so any thread may call it.
 */
#include "base/similar.h"

#include <stdbool.h>
#include <string.h>

/* Room for a schema-qualified name; anything longer is near to nothing. */
#define MAX_NAME_BYTES 255

/* More edits than this make another name, however long the two are. */
#define MAX_EDITS 3

/* Are two bytes equal, ignoring ASCII case? */
static bool
same_letter(char a, char b)
{
	int lower = a | 0x20;

	return a == b || (lower == (b | 0x20) && lower >= 'a' && lower <= 'z');
}

static size_t
least(size_t a, size_t b)
{
	return a < b ? a : b;
}

/*
 * Count the insertions, deletions, replacements and swaps of neighbours that
 * turn a into b.  Only the last three rows of the usual table are kept.
 */
static size_t
edit_distance(const char *a, size_t alen, const char *b, size_t blen)
{
	size_t rows[3][MAX_NAME_BYTES + 1] = {{0}};

	for (size_t j = 0; j <= blen; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= alen; i++)
	{
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3];
		const size_t *two_above = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= blen; j++)
		{
			row[j] = least(least(above[j], row[j - 1]) + 1,
						   above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
				same_letter(a[i - 2], b[j - 1]))
				row[j] = least(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[alen % 3][blen];
}

const char *
similar_name(const char *name, const char *const *candidates, int ncandidates)
{
	size_t len = strlen(name);
	size_t too_far = least((len + 1) / 3, MAX_EDITS) + 1;
	const char *nearest = NULL;

	if (len > MAX_NAME_BYTES)
		return NULL;
	for (int i = 0; i < ncandidates; i++)
	{
		size_t distance;

		if (candidates[i] == NULL || strlen(candidates[i]) > MAX_NAME_BYTES)
			continue;
		distance =
			edit_distance(name, len, candidates[i], strlen(candidates[i]));
		if (distance < too_far)
		{
			too_far = distance;
			nearest = candidates[i];
		}
	}
	return nearest;
}
