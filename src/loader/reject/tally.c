/*
 * tally.c
 *	  Count the rejected rows by their table, column and cause.
 */
#include "loader/reject/tally.h"

#define MAX_CAUSES 200

/*
 * Return the length of the part of a message that is the same for every row
 * with its fault.  Messages on constraints and on a row's shape show no value.
 * Others may do so from their first quote, digit or colon on.
 */
static size_t
measure_cause(const LoadError *err)
{
	if (strncmp(err->sqlstate, "23", 2) == 0 ||
		strcmp(err->sqlstate, SQLSTATE_BAD_COPY_FORMAT) == 0)
		return strlen(err->message);
	return strcspn(err->message, "\"':0123456789");
}

static bool
have_same_cause(const LoadError *a, const LoadError *b)
{
	size_t len = measure_cause(a);

	return strcmp(a->sqlstate, b->sqlstate) == 0 &&
		   strcmp(a->column, b->column) == 0 && len == measure_cause(b) &&
		   memcmp(a->message, b->message, len) == 0;
}

void
tally_add(Tally *tally, const Table *table, const LoadError *err)
{
	for (size_t i = 0; i < tally->causes.count; i++)
	{
		Cause *cause = &tally->causes.items[i];

		if (cause->table == table && have_same_cause(&cause->first, err))
		{
			cause->count++;
			return;
		}
	}
	if (tally->causes.count < MAX_CAUSES)
		vector_push(&tally->causes, (Cause){table, 1, *err});
	else
		tally->nothers++;
}

/* An insertion sort keeps equals in the order of the input. */
void
tally_sort(Tally *tally)
{
	Cause *causes = tally->causes.items;

	for (size_t i = 1; i < tally->causes.count; i++)
	{
		Cause moved = causes[i];
		size_t place = i;

		for (; place > 0 && causes[place - 1].count < moved.count; place--)
			causes[place] = causes[place - 1];
		causes[place] = moved;
	}
}
