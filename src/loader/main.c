/*
 * main.c
 *	  pg_bulkfill: one load, from the command line to the exit status.
 */
#include "postgres_fe.h"

#include <fcntl.h>

#include "common/logging.h"

#include "loader/cli/report.h"
#include "loader/copy/copy.h"
#include "loader/direct/direct.h"
#include "loader/display/progress.h"
#include "loader/dryrun.h"
#include "loader/run/advance.h"
#include "loader/run/interrupt.h"
#include "loader/run/rejects.h"
#include "loader/run/verify.h"
#include "loader/target/inputsetup.h"

/* *err says why the load cannot be direct, and what would make it so. */
static bool
fall_back_to_copy(TableLoad *load, LoadError *err)
{
	const Options *options = load->options;
	LoadError why = *err;
	char line[2 * ERROR_TEXT_BYTES + 64];

	if (options->method == METHOD_DIRECT || options->wal == CHOICE_OFF)
	{
		error_set(err, "cannot load directly%s: %s",
				  options->wal == CHOICE_OFF ? ", as --wal=off requires" : "",
				  why.message);
		if (why.hint[0] != '\0')
			error_hint(err, "%s", why.hint);
		else
			error_hint(err, "%s--method=copy.",
					   options->wal == CHOICE_OFF
						   ? "Leave out --wal=off, and use "
						   : "Use ");
		return false;
	}
	load->summary.method = METHOD_COPY;
	strlcpy(load->summary.reason, why.message, sizeof(load->summary.reason));
	snprintf(line, sizeof(line), "using COPY, because %s%s%s", why.message,
			 why.hint[0] != '\0' ? ". For a direct load: " : "", why.hint);
	progress_notice(false, line);
	return copy_run(load, err);
}

static bool
run_method(TableLoad *load, LoadError *err)
{
	DirectResult result = DIRECT_IMPOSSIBLE;

	load->summary.method = load->options->method;
	if (load->summary.method >= METHOD_COPY)
	{
		snprintf(load->summary.reason, sizeof(load->summary.reason),
				 "--method=%s was given",
				 options_method_name(load->summary.method));
		return copy_run(load, err);
	}
	load->summary.method = METHOD_DIRECT;
	if (load->table->extension == EXTENSION_USABLE)
		result = direct_run(load, err);
	else
		table_explain_extension(load->table, load->leader, err);
	return result == DIRECT_IMPOSSIBLE ? fall_back_to_copy(load, err)
									   : result == DIRECT_DONE;
}

/* The rows are committed, so a failure is no more than a warning. */
static void
analyze(const TableLoad *load)
{
	Buffer text = {0};
	LoadError err;

	progress_set_phase(PHASE_ANALYZE);
	buffer_printf(&text, "ANALYZE %s", load->table->name);
	if (!connection_execute(load->leader, text.data, &err))
	{
		text.len = 0;
		buffer_printf(&text, "the load was committed, but ANALYZE failed: %s",
					  err.message);
		progress_notice(true, text.data);
	}
	buffer_free(&text);
}

static bool
run_load(TableLoad *load, LoadError *err)
{
	const Options *options = load->options;
	bool ok;

	if ((load->rejects = rejects_create(options, err)) == NULL ||
		(options->verify && !options->dry_run &&
		 (load->verifier = verifier_create(load, err)) == NULL))
		return false;
	progress_set_total(reader_total_bytes(load->reader));

	interrupt_watch(load->reader);
	ok = (!options->dry_run || dryrun_check_start(load, err)) &&
		 run_method(load, err);
	interrupt_set_outcome(ok								? OUTCOME_COMMITTED
						  : err->outcome == OUTCOME_UNKNOWN ? OUTCOME_UNKNOWN
															: OUTCOME_FAILED);

	/* Whatever a signal made fail, the signal is what to report. */
	if (!ok && err->outcome != OUTCOME_UNKNOWN)
		(void) interrupt_check(err);
	if (ok && !options->advance_sequences && !options->dry_run)
		advance_warn_if_needed(load);
	if (ok && options->analyze && !options->dry_run)
		analyze(load);
	interrupt_unwatch();
	return ok;
}

/*
 * A standard stream that is closed would hand its descriptor to the next
 * socket, and our messages would go to the server.  Hold it with a file that is
 * open the wrong way, so that using the stream still fails.
 */
static void
hold_standard_descriptors(void)
{
	for (int fd = 0; fd <= 2; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
			open(DEVNULL, fd == 0 ? O_WRONLY : O_RDONLY) != fd)
			exit(OUTCOME_FAILED);
}

int
main(int argc, char **argv)
{
	static Options options;
	TableLoad load = {.options = &options};
	Input *input = NULL;
	LoadError err;
	bool ok = false;

	hold_standard_descriptors();
	pg_logging_init(argv[0]);
	options_parse(&options, argc, argv);
	progress_start(&options);

	/* A password prompt needs the terminal's own handling of Ctrl-C. */
	load.leader = connection_open(&options, &err);
	interrupt_catch();
	if (load.leader != NULL &&
		(load.table = table_create(load.leader, &options, &err)) != NULL &&
		(input = input_open(&options, load.leader, load.table, &err)) != NULL)
	{
		load.reader = input_reader(input);
		ok = run_load(&load, &err);
	}
	progress_stop();

	if (ok)
		report_summary(&options, &load.summary);
	else
		report_error(&options, &err);

	verifier_free(load.verifier);
	rejects_free(load.rejects);
	input_close(input);
	table_free(load.table);
	connection_close(load.leader);
	return ok ? OUTCOME_COMMITTED : (int) err.outcome;
}
