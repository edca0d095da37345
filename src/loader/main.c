/*
 * main.c
 *	  pg_bulkfill: one run, from the command line to the exit status.
 */
#include "postgres_fe.h"

#include <fcntl.h>

#include "common/logging.h"

#include "loader/cli/options.h"
#include "loader/cli/report.h"
#include "loader/dryrun.h"
#include "loader/server/interrupt.h"
#include "loader/run/minrows.h"
#include "loader/run/transaction.h"
#include "loader/shard/recovery.h"
#include "loader/tables/job.h"
#include "loader/tablesink.h"
#include "loader/run/watchdog.h"

/*
 * Make sure that descriptors 0 to 2 are in use.
 *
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

/*
 * Run the driver, with a deadlock turned into a failure that names its cause.
 */
static bool
drive_watched(const Sink *sink, Run *run, TableLoad *loads, int nloads,
			  LoadError *err)
{
	Watchdog *watchdog = watchdog_start(run, err);
	LoadError ignored;
	bool ok;

	if (watchdog == NULL)
		return false;
	ok = driver_run(sink, run, loads, nloads, err);
	watchdog_stop(watchdog,
				  ok || err->outcome == OUTCOME_UNKNOWN ? &ignored : err);
	return ok;
}

/* Run the driver, with signals turned into an orderly failure meanwhile. */
static bool
drive(Run *run, TableLoad *loads, int nloads, LoadError *err)
{
	const Sink *sink = run->options->dry_run ? &dry_run_sink : &table_sink;
	bool ok;

	for (int i = 0; i < nloads && !run->has_begun; i++)
		recovery_before_load(run, loads[i].target);
	interrupt_watch();
	ok = drive_watched(sink, run, loads, nloads, err);
	if (ok)
		interrupt_set_outcome(OUTCOME_COMMITTED);
	else if (err->outcome != OUTCOME_UNKNOWN)
	{
		/*
		 * Whatever a signal made fail, the signal is what to report; but not
		 * if it only ended the search for a bad row.
		 */
		interrupt_set_outcome(OUTCOME_FAILED);
		if (connection_culprit(run->leader) == NULL)
			(void) interrupt_check(err);
	}
	slots_close(&run->slots);
	for (int i = 0; ok && i < nloads; i++)
		minrows_warn(&loads[i]);
	for (int i = 0; ok && sink->follow_up != NULL && i < nloads; i++)
		sink->follow_up(&loads[i]);
	interrupt_unwatch();
	return ok;
}

/* Carry out --recover, and return the exit status. */
static Outcome
recover(const Options *options, Connection *leader)
{
	Recovery recovery = {0};
	LoadError err;
	Table *table = table_create(leader, options->table, &err);
	bool ok;

	interrupt_set_outcome(OUTCOME_UNKNOWN);
	ok = table != NULL && recovery_run(leader, table, &recovery, &err);
	progress_stop();
	if (ok)
		report_recovery(options, table, &recovery);
	else
		report_error(options, &err);
	table_free(table);
	connection_close(leader);
	return ok ? OUTCOME_COMMITTED : err.outcome;
}

int
main(int argc, char **argv)
{
	static Options options;
	Run run = {.options = &options.load, .input_options = &options.input};
	Job job = {0};
	LoadError err;
	bool ok = false;

	hold_standard_descriptors();
	pg_logging_init(argv[0]);
	options_parse(&options, argc, argv);
	progress_start(&options.display);

	/* A password prompt needs the terminal's own handling of Ctrl-C. */
	run.leader = connection_open(&options.connection, &err);
	interrupt_catch();
	if (run.leader != NULL && options.wants_recovery)
		return (int) recover(&options, run.leader);
	if (run.leader != NULL)
	{
		run.transaction =
			transaction_create(run.leader, options.load.lock_timeout_ms);
		ok = job_prepare(&job, &run, options.table, options.files, &err) &&
			 (job.nloads == 0 || drive(&run, job.loads, job.nloads, &err));
	}
	progress_stop();

	if (run.rejects != NULL)
		report_rejects(&options, rejects_tally(run.rejects));
	if (ok && job.nloads == 0)
		ok = report_designs(&options, &job.manifest, &err);
	else if (ok)
		report_summary(&options, job.loads, job.nloads);
	if (!ok)
		report_error(&options, &err);

	job_free(&job, &run);
	transaction_free(run.transaction);
	connection_close(run.leader);
	return ok ? OUTCOME_COMMITTED : (int) err.outcome;
}
