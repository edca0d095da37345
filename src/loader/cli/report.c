/*
 * report.c
 *	  Print the result of a run: an error, or what was loaded.
 */
#include "postgres_fe.h"

#include "loader/cli/report.h"

#include "common/logging.h"

#include "base/utf8.h"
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

/*
 * Print text as a JSON string.  A byte that is not UTF-8 is escaped as the code
 * point of the same number, so that the output is always valid.
 */
static void
print_json_string(const char *text)
{
	size_t len = strlen(text);

	putchar('"');
	for (size_t i = 0; i < len;)
	{
		size_t step = utf8_char_length(text + i, len - i);

		if (step == 0 || (uint8_t) text[i] < ' ' || text[i] == '"' ||
			text[i] == '\\')
			printf("\\u%04x", (uint8_t) text[i]);
		else
			printf("%.*s", (int) step, text + i);
		i += Max(step, 1);
	}
	putchar('"');
}

/* Print the prefix and then "key": text, with null for NULL or empty text. */
static void
print_json_member(const char *prefix, const char *key, const char *text)
{
	printf("%s\"%s\": ", prefix, key);
	if (text != NULL && text[0] != '\0')
		print_json_string(text);
	else
		printf("null");
}

/* Print the object that --json gives for a failed run. */
static void
print_json_error(const LoadError *err)
{
	print_json_member("{\"error\": {", "sqlstate", err->sqlstate);
	print_json_member(", ", "message", err->message);
	print_json_member(", ", "detail", err->detail);
	print_json_member(", ", "hint", err->hint);
	print_json_member(", ", "file", err->file);
	if (err->file != NULL && err->line > 0)
		printf(", \"line\": %llu", (unsigned long long) err->line);
	else
		printf(", \"line\": null");
	print_json_member(", ", "column", err->column);
	printf("}}\n");
}

void
report_error(const Options *options, const LoadError *err)
{
	print_error(err);
	if (options->display.json)
		print_json_error(err);
}

/* Print the object that --json gives for a successful run. */
static void
print_json(const Summary *summary)
{
	printf(
		"{\"rows\": %llu, \"rejected\": %llu, \"bytes\": %llu, \"seconds\": %.3f, "
		"\"jobs\": %d, \"method\": \"%s\"",
		(unsigned long long) summary->rows,
		(unsigned long long) summary->rejected,
		(unsigned long long) summary->bytes, total_seconds(), summary->nworkers,
		summary->method);
	print_json_member(", ", "reason", summary->reason);
	printf(", \"wal\": \"%s\", \"frozen\": %s}\n", summary->wal,
		   summary->frozen ? "true" : "false");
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

/* Print the line that sums up the load: its rows, speed and method. */
static void
print_closing_line(const Options *options, const Summary *summary)
{
	double seconds = total_seconds();
	Buffer line = {0};

	buffer_printf(
		&line, "%s %llu row%s", options->load.dry_run ? "would load" : "loaded",
		(unsigned long long) summary->rows, summary->rows == 1 ? "" : "s");
	if (summary->rejected > 0)
		buffer_printf(&line, " and %s %llu",
					  options->load.dry_run ? "skip" : "skipped",
					  (unsigned long long) summary->rejected);
	buffer_printf(
		&line, "%s %.2f s, %.0f MB/s (method %s, %d worker%s, WAL: %s%s%s)",
		options->load.dry_run ? "; checked in" : " in", seconds,
		(double) summary->bytes / 1e6 / seconds, summary->method,
		summary->nworkers, summary->nworkers == 1 ? "" : "s", summary->wal,
		summary->frozen ? ", frozen" : "",
		options->load.verify && !options->load.dry_run ? ", verified" : "");
	pg_log_info("%s", line.data);
	buffer_free(&line);
}

void
report_summary(const Options *options, const Summary *summary)
{
	if (options->display.verbose)
		print_phases(summary);
	if (!options->display.quiet)
		print_closing_line(options, summary);
	if (options->display.json)
		print_json(summary);
	else
		printf("COPY %llu\n", (unsigned long long) summary->rows);
	if (fflush(stdout) != 0)
		pg_log_warning(
			"the load has succeeded, but its result could not be printed: %m");
}
