/*
 * sift.c
 *	  Find the staged rows that the target refuses, for --max-errors.
 *
 * To run the whole statement again for each bad row would take quadratic time.
 * So the rows are tried a window at a time, which shrinks where bad rows are
 * many.  Every trial is rolled back, and the rows that remain are still merged
 * by one statement.  A failure that is no row's fault is left for that to meet.
 */
#include "loader/merge/sift.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "loader/stage/aside.h"
#include "loader/target/blame.h"

#define MIN_WINDOW 16
#define MAX_WINDOW 16384

/* So that memory is bounded, any further bad rows wait for another round. */
#define MAX_COLLECTED 20000

/* The state of one search. */
typedef struct Sieve
{
	Sifting *sifting;
	Statement trial;
	const char **default_trials;
	char cleared[6]; /* a SQLSTATE of which the defaults are known innocent */
} Sieve;

/* Set *excusable to whether a failure is the fault of the row at hand. */
static bool
judge(Sieve *sieve, const Failure *failure, bool *excusable, LoadError *err)
{
	const Merge *merge = sieve->sifting->merge;
	const char *sqlstate = failure->error.sqlstate;
	bool nested = failure->origin.nested;
	bool names_table = failure->origin.table[0] != '\0';

	/* A function may have broken a constraint, in writing a row of its own. */
	*excusable = failure->merge != NULL && !(nested && names_table) &&
				 blame_falls_on_row((RowError){sqlstate, NULL, nested});
	if (!*excusable || names_table || strcmp(sqlstate, sieve->cleared) == 0)
		return true;
	for (int i = 0; i < merge->target->ncolumns; i++)
		if (!merge->columns[i].is_given && sieve->default_trials[i] != NULL &&
			!blame_try_default(merge->leader, sieve->default_trials[i],
							   sqlstate, excusable, err))
			return false;
	if (*excusable)
		memcpy(sieve->cleared, sqlstate, sizeof(sieve->cleared));
	return true;
}

/* Collect a failure's row, and keep it out of further trials. */
static bool
collect(Sifting *sifting, const Failure *failure, LoadError *err)
{
	LoadError why = failure->error;

	if (!failure->origin.nested)
		error_column(&why, failure->origin.column);
	badrows_add(&sifting->errors, (uint32_t) sifting->places.count, true, &why);
	vector_push(&sifting->places, failure->place);
	return connection_executef(sifting->merge->leader, err,
							   "DELETE FROM %s WHERE " PLACE EQ "%" PRIu64,
							   sifting->merge->rows, failure->place);
}

/*
 * Have the trial take the next rows, up to "window".  Its "last" is 0 if none.
 */
static bool
open_window(Sieve *sieve, int window, LoadError *err)
{
	const Merge *merge = sieve->sifting->merge;
	Buffer sql = {0};
	PGresult *last;

	buffer_printf(&sql,
				  "SELECT pg_catalog.max(" PLACE ") FROM (SELECT " PLACE
				  " FROM %s WHERE " PLACE " OPERATOR(pg_catalog.>) %" PRIu64
				  " ORDER BY 1 LIMIT %d) s",
				  merge->rows, sieve->trial.after, window);
	last = connection_query(merge->leader, sql.data, 0, NULL, err);
	if (last != NULL)
		sieve->trial.last = strtoull(PQgetvalue(last, 0, 0), NULL, 10);
	PQclear(last);
	buffer_free(&sql);
	return last != NULL;
}

/* Try all the staged rows, or as many as it takes to collect "most". */
static bool
try_windows(Sieve *sieve, uint64_t most, LoadError *err)
{
	int window = MIN_WINDOW;

	while (sieve->sifting->places.count < most)
	{
		bool excusable = false;
		Failure failure;
		Attempt attempt;

		if (!open_window(sieve, window, err))
			return false;
		if (sieve->trial.last == 0)
			break;
		if ((attempt = attempt_run(&sieve->trial, &failure)) == ATTEMPT_FATAL)
		{
			*err = failure.error;
			return false;
		}
		if ((attempt == ATTEMPT_UNDONE &&
			 !judge(sieve, &failure, &excusable, err)) ||
			(excusable && !collect(sieve->sifting, &failure, err)))
			return false;

		if (excusable)
			window -= window > MIN_WINDOW ? window / 2 : 0;
		else
		{
			sieve->trial.after = sieve->trial.last;
			window += window < MAX_WINDOW ? window : 0;
		}
	}
	return true;
}

bool
sift_collect(const Statement *failed, const Failure *failure, uint64_t most,
			 Sifting *sifting, LoadError *err)
{
	Merge *merge = sifting->merge = failure->merge;
	Sieve sieve = {
		sifting, {.group = {merge->load, 1}, .way = failed->way}, NULL, ""};
	Allocations owned = {0};
	bool excusable = false;
	bool ok = (sieve.default_trials = blame_list_default_trials(
				   merge->target, merge->leader, &owned, err)) != NULL &&
			  judge(&sieve, failure, &excusable, err);

	if (ok && excusable)
		ok = connection_executef(merge->leader, err,
								 "CREATE INDEX ON %s (" PLACE ")",
								 merge->rows) &&
			 collect(sifting, failure, err) &&
			 try_windows(&sieve, most < MAX_COLLECTED ? most : MAX_COLLECTED,
						 err);
	allocations_free(&owned);
	return ok;
}

/* An index is made again, since the rollback has taken that of the search. */
bool
sift_set_aside(const Sifting *sifting, LoadError *err)
{
	Merge *merge = sifting->merge;
	bool ok = connection_executef(
		merge->leader, err, "CREATE INDEX bulkfill_places ON %s (" PLACE ")",
		merge->rows);

	for (uint32_t i = 0; ok && i < sifting->places.count; i++)
	{
		char condition[80];
		LoadError why;

		(void) badrows_get(&sifting->errors, i, &why);
		snprintf(condition, sizeof(condition), PLACE EQ "%" PRIu64,
				 sifting->places.items[i]);
		ok = aside_move(
			merge, condition,
			(Reason){SKIP_BAD, why.sqlstate, why.column, why.message},
			&merge->nbad, err);
	}
	return ok && connection_execute(merge->leader,
									"DROP INDEX pg_temp.bulkfill_places", err);
}

void
sift_free(Sifting *sifting)
{
	badrows_free(&sifting->errors);
	vector_free(&sifting->places);
}
