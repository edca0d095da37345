/*
 * aside.c
 *	  Keep the staged rows that are not to reach the target, and report them.
 *
 * The aside table has each row's stamps and its Reason.  With --sync it has the
 * key too, since the target's row with that key must stay; and without a place,
 * the keys of lines that were rejected before they could be staged.
 */
#include "loader/stage/aside.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/ascii.h"
#include "loader/display/progress.h"
#include "loader/server/interrupt.h"

#define KIND "\"bulkfill kind\""
#define REASON_COLUMNS \
	KIND ", \"bulkfill sqlstate\", \"bulkfill column\", \"bulkfill message\""

/* Rows may be long, so only so many are fetched at once. */
#define FETCH_SQL "FETCH 256 FROM bulkfill_aside"

/* The columns that are fetched; the stamps follow in their order. */
enum
{
	FETCHED_KIND,
	FETCHED_SQLSTATE,
	FETCHED_COLUMN,
	FETCHED_MESSAGE,
	FETCHED_STAMPS
};

/* Append a comma and a name for each stamp of "s", and with "keyed" its key. */
static void
write_kept_columns(const Merge *merge, bool keyed, Buffer *sql)
{
	for (int i = 0; i < merge->stamping.count; i++)
		buffer_printf(sql, ", s.%s",
					  merge_stamp_name(merge->stamping.stamps[i]));
	if (keyed && merge->options->sync)
	{
		buffer_printf(sql, ", ");
		key_write_names(merge->key, "s.", sql);
	}
}

bool
aside_create(const Merge *merge, LoadError *err)
{
	Buffer sql = {0};
	bool ok;

	buffer_printf(&sql,
				  "CREATE TEMP TABLE %s (" REASON_COLUMNS
				  ") USING heap ON COMMIT DROP AS "
				  "SELECT 0, NULL, NULL, NULL",
				  merge->aside);
	write_kept_columns(merge, true, &sql);
	buffer_printf(&sql, " FROM %s s WITH NO DATA", merge->rows);
	ok = connection_execute(merge->leader, sql.data, err);
	buffer_free(&sql);
	return ok;
}

bool
aside_move(Merge *merge, const char *condition, Reason reason, uint64_t *count,
		   LoadError *err)
{
	Summary *summary = &merge->load->summary;
	Buffer sql = {0};
	PGresult *result;
	uint64_t nmoved;

	buffer_printf(&sql,
				  "WITH moved AS (DELETE FROM %s s WHERE %s RETURNING s.*) "
				  "INSERT INTO %s SELECT %d, $1, $2, $3",
				  merge->rows, condition, merge->aside, (int) reason.kind);
	write_kept_columns(merge, true, &sql);
	buffer_printf(&sql, " FROM moved s");
	result = connection_query(merge->leader, sql.data, 3,
							  (Param[]){TEXT_PARAM(reason.sqlstate),
										TEXT_PARAM(reason.column),
										TEXT_PARAM(reason.message)},
							  err);
	buffer_free(&sql);
	if (result == NULL)
		return false;
	nmoved = strtoull(PQcmdTuples(result), NULL, 10);
	PQclear(result);

	*count += nmoved;
	if (reason.kind != SKIP_DUPLICATE)
	{
		summary->good -= nmoved;
		summary->rejected += nmoved;
	}
	return true;
}

void
aside_write_duplicates(const Merge *merge, Buffer *sql)
{
	buffer_printf(sql, "INSERT INTO %s SELECT %d, NULL, NULL, NULL",
				  merge->aside, SKIP_DUPLICATE);
	write_kept_columns(merge, false, sql);
	buffer_printf(sql, " FROM %s s", merge->rows);
}

void
aside_forbid_deleting(Merge *merge, const char *why)
{
	Buffer text = {0};

	merge->deletes = false;
	buffer_printf(&text, "--sync deletes no rows from %s, because %s",
				  merge->target->name, why);
	progress_notice(true, text.data);
	buffer_free(&text);
}

const Source *
aside_locate(const Merge *merge, uint64_t place, LoadError *err)
{
	const Source *source = reader_get_source(merge->load->reader,
											 (int) (place >> PLACE_LINE_BITS) -
												 merge->load->first_file);

	err->file = source->name;
	err->line = place & ((UINT64_C(1) << PLACE_LINE_BITS) - 1);
	err->line_is_row = source->format->numbers_rows;
	return source;
}

/* Say why a duplicate is skipped, which is the same for all of a merge's. */
static const char *
explain_duplicate(const Merge *merge)
{
	if (merge->options->on_conflict == REMEDY_UPDATE)
		return "a later row has the same key";
	return merge->has_before_insert
			   ? "a row with the same key exists, or a trigger has dropped it"
			   : "a row with the same key exists";
}

/* Pass row i of what was fetched, in binary, to the run's rejects. */
static bool
report_row(const Merge *merge, const PGresult *fetched, int i, LoadError *err)
{
	SkippedRow row = {
		(SkipKind) load_be32(PQgetvalue(fetched, i, FETCHED_KIND)),
		merge->target,
		NULL,
		{"", 0},
		{"", 0}};

	error_set(err, "%s",
			  row.kind == SKIP_DUPLICATE
				  ? explain_duplicate(merge)
				  : PQgetvalue(fetched, i, FETCHED_MESSAGE));
	error_sqlstate(err, PQgetvalue(fetched, i, FETCHED_SQLSTATE));
	error_column(err, PQgetvalue(fetched, i, FETCHED_COLUMN));
	for (int n = 0; n < merge->stamping.count; n++)
	{
		View value = {PQgetvalue(fetched, i, FETCHED_STAMPS + n),
					  (size_t) PQgetlength(fetched, i, FETCHED_STAMPS + n)};

		if (merge->stamping.stamps[n] == STAMP_PLACE)
			row.source = aside_locate(merge,
									  (uint64_t) load_be32(value.data) << 32 |
										  load_be32(value.data + 4),
									  err);
		else if (merge->stamping.stamps[n] == STAMP_TEXT)
			row.text = value;
		else
			row.written = value;
	}
	return rejects_add(merge->load->run->rejects, &row, err);
}

/*
 * Open a cursor on the rows to report, without duplicates that nobody will see.
 */
static bool
open_cursor(const Merge *merge, LoadError *err)
{
	Buffer rows = {0};
	char limit[16] = "ALL";
	bool ok;

	if (merge->options->reject_file == NULL)
		snprintf(limit, sizeof(limit), "%d", REJECTS_SHOWN + 1);
	buffer_printf(&rows, "SELECT " REASON_COLUMNS);
	write_kept_columns(merge, false, &rows);
	buffer_printf(&rows, " FROM %s s", merge->aside);
	ok = connection_executef(
		merge->leader, err,
		"DECLARE bulkfill_aside NO SCROLL CURSOR FOR "
		"%s WHERE " KIND " OPERATOR(pg_catalog.<>) %d UNION ALL "
		"(%s WHERE " KIND EQ "%d ORDER BY " PLACE " LIMIT %s) ORDER BY " PLACE,
		rows.data, SKIP_DUPLICATE, rows.data, SKIP_DUPLICATE, limit);
	buffer_free(&rows);
	return ok;
}

bool
aside_report(const Merge *merge, LoadError *err)
{
	const Summary *summary = &merge->load->summary;
	bool ok;

	if (summary->rejected + summary->skipped == 0)
		return true;
	ok = open_cursor(merge, err);
	for (int count = 1; ok && count > 0;)
	{
		PGresult *fetched =
			connection_query_binary(merge->leader, FETCH_SQL, 0, NULL, err);

		ok = fetched != NULL && interrupt_check(err);
		count = PQntuples(fetched);
		for (int i = 0; ok && i < count; i++)
			ok = report_row(merge, fetched, i, err);
		PQclear(fetched);
	}
	return ok && connection_execute(merge->leader, "CLOSE bulkfill_aside", err);
}
