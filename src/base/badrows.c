/*
 * badrows.c
 *	  Hold one batch's bad rows until they can be settled in input order.
 *
 * A LoadError is some kilobytes, and every row of a batch may be bad, so the
 * errors' strings are packed.
 */
#include "base/badrows.h"

#include <stdlib.h>

static const size_t text_members[] = {
	offsetof(LoadError, sqlstate), offsetof(LoadError, message),
	offsetof(LoadError, detail),   offsetof(LoadError, hint),
	offsetof(LoadError, column),   offsetof(LoadError, value.text),
};

#define NUM_TEXTS (sizeof(text_members) / sizeof(text_members[0]))

void
badrows_add(BadRows *bad, uint32_t row, bool excusable, const LoadError *err)
{
	BadRow entry = {.row = row,
					.excusable = excusable,
					.line_is_row = err->line_is_row,
					.has_value = err->has_value,
					.file = err->file,
					.line = err->line,
					.texts_offset = bad->texts.len};

	for (size_t i = 0; i < NUM_TEXTS; i++)
	{
		const char *text = (const char *) err + text_members[i];

		buffer_append(&bad->texts, text, strlen(text) + 1);
	}
	vector_push(&bad->entries, entry);
}

/* Order entries by row for qsort, and one row's in the order of adding. */
static int
compare_entries(const void *left, const void *right)
{
	const BadRow *a = left;
	const BadRow *b = right;

	if (a->row != b->row)
		return a->row < b->row ? -1 : 1;
	return a->texts_offset < b->texts_offset ? -1 : 1;
}

const uint32_t *
badrows_sort(BadRows *bad)
{
	BadRow *entries = bad->entries.items;
	uint32_t *numbers = vector_reserve(&bad->numbers, bad->entries.count);
	uint32_t nkept = 0;

	if (bad->entries.count > 1)
		qsort(entries, bad->entries.count, sizeof(BadRow), compare_entries);
	for (uint32_t i = 0; i < bad->entries.count; i++)
	{
		if (nkept > 0 && numbers[nkept - 1] == entries[i].row)
			continue;
		numbers[nkept] = entries[i].row;
		entries[nkept++] = entries[i];
	}
	bad->entries.count = nkept;
	return numbers;
}

uint32_t
badrows_find(const BadRows *bad, uint32_t row)
{
	const BadRow *entries = bad->entries.items;
	uint32_t low = 0;
	uint32_t high = badrows_count(bad);

	while (low < high)
	{
		uint32_t middle = low + (high - low) / 2;

		if (entries[middle].row < row)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool
badrows_get(const BadRows *bad, uint32_t index, LoadError *err)
{
	const BadRow *entry = bad->entries.items + index;
	const char *text = bad->texts.data + entry->texts_offset;

	err->outcome = OUTCOME_FAILED;
	err->file = entry->file;
	err->line = entry->line;
	err->line_is_row = entry->line_is_row;
	err->has_value = entry->has_value;
	for (size_t i = 0; i < NUM_TEXTS; i++)
	{
		size_t size = strlen(text) + 1;

		memcpy((char *) err + text_members[i], text, size);
		text += size;
	}
	return entry->excusable;
}

void
badrows_clear(BadRows *bad)
{
	bad->entries.count = 0;
	bad->texts.len = 0;
}

void
badrows_free(BadRows *bad)
{
	vector_free(&bad->entries);
	buffer_free(&bad->texts);
	vector_free(&bad->numbers);
}
