/*
 * report.c
 *	  Print the result of a run: an error, or what was loaded.
 */
#include "postgres_fe.h"

#include "loader/cli/report.h"

#include "common/logging.h"

#include "loader/cli/json.h"
#include "loader/display/progress.h"

/* Messages are cut to this size, since the server's quote values whole. */
#define SHOWN_BYTES 400

/* A load that spends this much of its time on the WAL is held up by it. */
#define WAL_SHARE 0.25

typedef struct Shown
{
	char text[SHOWN_BYTES];
} Shown;

/* Make text fit to print: escape its control characters, and cut it short. */
static Shown
show(const char *text)
{
	Shown shown;

	error_escape(shown.text, sizeof(shown.text), text, strlen(text));
	return shown;
}

/*
 * Print an error to standard error: its place in the input and its message, the
 * bad value unless the message quotes it, and any detail and hint.
 */
static void
print_error(const LoadError *err)
{
	Shown message = show(err->message);
	char hint[ERROR_TEXT_BYTES];
	Buffer place = {0};

	buffer_printf(&place, "%s", "");
	if (err->file != NULL)
		buffer_printf(&place, "file \"%s\"", show(err->file).text);
	if (err->file != NULL && err->line > 0)
		buffer_printf(&place, ", %s %llu", err->line_is_row ? "row" : "line",
					  (unsigned long long) err->line);
	if (err->file != NULL && err->column[0] != '\0')
		buffer_printf(&place, ", column \"%s\"", err->column);

	pg_log_error("%s%s%s", place.data, place.len > 0 ? ": " : "", message.text);
	if (err->has_value &&
		(err->value.text[0] == '\0' || !strstr(message.text, err->value.text)))
		pg_log_error_detail("The value is \"%s\".", err->value.text);
	if (err->detail[0] != '\0')
		pg_log_error_detail("%s", show(err->detail).text);
	/* The hint gets more room: options that it names are of no use if cut. */
	error_escape(hint, sizeof(hint), err->hint, strlen(err->hint));
	if (hint[0] != '\0')
		pg_log_error_hint("%s", hint);
	buffer_free(&place);
}

/* Return the time of the whole run, which is the sum of its phases. */
static double
total_seconds(void)
{
	double seconds = 0;

	for (Phase phase = 0; phase < NUM_PHASES; phase++)
		seconds += progress_phase_seconds(phase);
	return seconds;
}

void
report_error(const Options *options, const LoadError *err)
{
	print_error(err);
	if (options->display.json)
		json_print_error(err);
}

void
report_rejects(const Options *options, const Tally *tally)
{
	if (options->display.quiet || tally->causes.count == 0)
		return;
	pg_log_info("rejected rows by column and cause, with the first of each:");
	for (size_t i = 0; i < tally->causes.count; i++)
	{
		const Cause *cause = &tally->causes.items[i];
		const LoadError *first = &cause->first;
		Buffer where = {0};

		buffer_printf(&where, "%s", "");
		if (options->load.many_tables)
			buffer_printf(&where, "table %s, ", show(cause->table->name).text);
		if (first->column[0] != '\0')
			buffer_printf(&where, "column \"%s\"", first->column);
		else
			buffer_printf(&where, "whole row");
		pg_log_info("%8llu  %s: %s (file \"%s\", %s %llu)",
					(unsigned long long) cause->count, where.data,
					show(first->message).text, show(first->file).text,
					first->line_is_row ? "row" : "line",
					(unsigned long long) first->line);
		buffer_free(&where);
	}
	if (tally->nothers > 0)
		pg_log_info("%8llu  for further causes",
					(unsigned long long) tally->nothers);
}

/*
 * Add one table's summary to the total, which is at first a copy of another's.
 */
static void
add_summary(Summary *total, const Summary *summary)
{
	total->rows += summary->rows;
	total->rejected += summary->rejected;
	total->bytes += summary->bytes;
	total->inserted += summary->inserted;
	total->updated += summary->updated;
	total->unchanged += summary->unchanged;
	total->skipped += summary->skipped;
	total->deleted += summary->deleted;
	total->read_seconds += summary->read_seconds;
	total->work_seconds += summary->work_seconds;
	total->server_seconds += summary->server_seconds;
	total->plain_wal_seconds += summary->plain_wal_seconds;
	total->nworkers = Max(total->nworkers, summary->nworkers);
	total->frozen &= summary->frozen;
	total->exclusive |= summary->exclusive;
	if (strcmp(total->method, summary->method) != 0)
		total->method = "mixed";
	if (strcmp(total->wal, summary->wal) != 0)
		strlcpy(total->wal, "mixed", sizeof(total->wal));
	if (total->reason[0] == '\0')
		strlcpy(total->reason, summary->reason, sizeof(total->reason));
}

/*
 * Name what limited the speed: the longest phase, or if that was the loading of
 * rows, whatever the workers spent most time on.
 */
static const char *
find_limit(const Summary *summary)
{
	double building = summary->work_seconds - summary->server_seconds;
	Phase longest = PHASE_LOAD;

	for (Phase phase = 0; phase < NUM_PHASES; phase++)
		if (progress_phase_seconds(phase) > progress_phase_seconds(longest))
			longest = phase;
	if (longest != PHASE_LOAD)
		return progress_phase_name(longest);
	if (summary->server_seconds >= Max(building, summary->read_seconds))
		return "the server, or the connection to it";
	return building >= summary->read_seconds ? "encoding rows"
											 : "reading the input";
}

/* Print where the time went, for --verbose. */
static void
print_phases(const Summary *summary)
{
	for (Phase phase = 0; phase < NUM_PHASES; phase++)
		if (progress_phase_seconds(phase) > 0)
			pg_log_info("%8.3f s %s", progress_phase_seconds(phase),
						progress_phase_name(phase));
	pg_log_info(
		"the workers spent %.2f s reading, %.2f s encoding and %.2f s on the server",
		summary->read_seconds,
		Max(0, summary->work_seconds - summary->server_seconds),
		summary->server_seconds);
	pg_log_info("the speed was limited by %s", find_limit(summary));
	if (summary->plain_wal_seconds >
		WAL_SHARE * total_seconds() * summary->nworkers)
		pg_log_info(
			"the server spent %.2f s on page images for the WAL; --wal-compression=lz4 may be faster, if it has CPUs to spare",
			summary->plain_wal_seconds / summary->nworkers);
}

/* Append what has become of the rows, as "loaded 5 rows and skipped 1". */
static void
describe_rows(const LoadOptions *options, const Summary *summary, Buffer *line)
{
	bool dry = options->dry_run;

	if (!options_merge(options))
	{
		buffer_printf(line, "%s %llu row%s", dry ? "would load" : "loaded",
					  (unsigned long long) summary->rows,
					  summary->rows == 1 ? "" : "s");
		if (summary->rejected > 0)
			buffer_printf(line, " and %s %llu", dry ? "skip" : "skipped",
						  (unsigned long long) summary->rejected);
		return;
	}
	buffer_printf(
		line, "%s %llu row%s (%llu inserted", dry ? "would merge" : "merged",
		(unsigned long long) summary->rows, summary->rows == 1 ? "" : "s",
		(unsigned long long) summary->inserted);
	if (options->on_conflict == REMEDY_UPDATE)
		buffer_printf(line, ", %llu updated; %llu unchanged",
					  (unsigned long long) summary->updated,
					  (unsigned long long) summary->unchanged);
	if (options->sync)
		buffer_printf(line, ", %llu deleted",
					  (unsigned long long) summary->deleted);
	buffer_printf(line, ", %llu skipped, %llu rejected)",
				  (unsigned long long) summary->skipped,
				  (unsigned long long) summary->rejected);
}

/* Print a line for one of several tables. */
static void
print_table_line(const TableLoad *load)
{
	Buffer line = {0};

	describe_rows(load->run->options, &load->summary, &line);
	pg_log_info("%s: %s (method %s%s)", show(load->target->name).text,
				line.data, load->summary.method,
				load->is_staged ? ", staged" : "");
	buffer_free(&line);
}

/* Print the line that sums up the load: its rows, speed and method. */
static void
print_closing_line(const LoadOptions *options, const Summary *summary)
{
	Buffer line = {0};

	describe_rows(options, summary, &line);
	buffer_printf(
		&line, "%s %.2f s, %.0f MB/s (method %s, %d worker%s, WAL: %s%s%s)",
		options->dry_run ? "; checked in" : " in", summary->seconds,
		(double) summary->bytes / 1e6 / summary->seconds, summary->method,
		summary->nworkers, summary->nworkers == 1 ? "" : "s", summary->wal,
		summary->frozen ? ", frozen" : "",
		options->verify && !options->dry_run ? ", verified" : "");
	pg_log_info("%s", line.data);
	buffer_free(&line);
}

void
report_summary(const Options *options, const TableLoad *loads, int nloads)
{
	Summary total = loads[0].summary;
	bool quiet = options->display.quiet;

	for (int i = 1; i < nloads; i++)
		add_summary(&total, &loads[i].summary);
	total.seconds = total_seconds();

	if (options->display.verbose)
		print_phases(&total);
	for (int i = 0; !quiet && options->load.many_tables && i < nloads; i++)
		print_table_line(&loads[i]);
	if (!quiet)
		print_closing_line(&options->load, &total);
	if (options->display.json)
		json_print_summary(&total, loads, nloads);
	else
		printf("COPY %llu\n", (unsigned long long) total.rows);
	if (fflush(stdout) != 0)
		pg_log_warning(
			"the load has succeeded, but its result could not be printed: %m");
}

bool
report_designs(const Options *options, const Manifest *manifest, LoadError *err)
{
	Buffer ddl = {0};

	for (size_t i = 0; i < manifest->entries.count; i++)
		buffer_printf(&ddl, "%s;\n",
					  manifest->entries.items[i].design.ddl.data);
	if (options->display.json)
		json_print_ddl(ddl.data);
	else
		fwrite(ddl.data, 1, ddl.len, stdout);
	buffer_free(&ddl);
	return fflush(stdout) == 0 ||
		   error_set_errno(err, "could not print the result");
}

void
report_recovery(const Options *options, const Table *table,
				const Recovery *recovery)
{
	Buffer line = {0};

	recovery_describe(recovery, table, &line);
	if (!options->display.quiet ||
		recovery->ncommitted + recovery->nrolled_back > 0)
		pg_log_info("%s", show(line.data).text);
	if (options->display.json)
		json_print_recovery(table, recovery);
	buffer_free(&line);
}
