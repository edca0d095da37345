/*
 * copy.c
 *	  The COPY method, whose workers take turns at one stream on the leader.
 */
#include "loader/copy/copy.h"

#include <stdio.h>
#include <stdlib.h>

#include "loader/copy/crew.h"
#include "loader/copyin/trialtable.h"
#include "loader/display/progress.h"
#include "loader/run/tablelock.h"

/* More threads than this cannot speed up the one backend that they feed. */
#define MAX_SHARING_WORKERS 2

/* Create the method's state, with a plan that sends text to the table. */
static Copy *
create_state(TableLoad *load)
{
	Copy *copy = load->method_state = memory_alloc(1, sizeof(Copy));

	copy->load = load;
	copyplan_init(&copy->plan, load);
	load->used_savepoints = load->options.max_errors > 0;
	snprintf(load->summary.wal, sizeof(load->summary.wal), "%s",
			 load->table->unlogged ? "none" : "rows");
	return copy;
}

/*
 * The assess step.  COPY serves any table, so this never declines; it only
 * settles how the rows will be sent.
 */
static Verdict
assess(TableLoad *load, LoadError *err)
{
	CopyPlan *plan = &create_state(load)->plan;

	return copyplan_consider_binary(plan, load, err) &&
				   copyplan_prepare_to_skip(plan, load, err)
			   ? METHOD_SERVES
			   : METHOD_FAILS;
}

/* The assess step of a dry run: tell the user what it does not check. */
static Verdict
assess_trial(TableLoad *load, LoadError *err)
{
	(void) err;
	create_state(load);
	progress_notice(
		false,
		"plan: load with COPY; this checks the rows in a temporary table, without triggers, keys and other servers' constraints");
	return METHOD_SERVES;
}

/* Set up workers that share one stream, and open that on the leader. */
static Verdict
open_on_leader(Copy *copy, LoadError *err)
{
	int wanted = workers_count(copy->load);

	crew_create(copy,
				wanted < MAX_SHARING_WORKERS ? wanted : MAX_SHARING_WORKERS,
				false);
	return crew_open_stream(copy, &copy->workers[0], copy->load->run->leader,
							err)
			   ? METHOD_SERVES
			   : METHOD_FAILS;
}

/*
 * The prepare step: truncate the table or keep its writers
 * out and set its indexes aside, if asked to, and start a COPY on the leader,
 * which locks the table.
 */
static Verdict
prepare(TableLoad *load, LoadError *err)
{
	const LoadOptions *options = &load->options;
	const Table *table = load->table;
	Copy *copy = load->method_state;
	Buffer sql = {0};
	bool ok;

	if (options->truncate)
		buffer_printf(&sql, "TRUNCATE %s%s", table->only, table->name);
	else if (options->locking == LOCKING_EXCLUSIVE &&
			 !load->run->options->truncate)
		buffer_printf(&sql, "LOCK TABLE %s%s IN SHARE ROW EXCLUSIVE MODE",
					  table->only, table->name);
	ok = tablelock_begin(load, err) &&
		 (sql.len == 0 ||
		  connection_execute(load->run->leader, sql.data, err)) &&
		 setaside_begin(&copy->aside, load, err);
	buffer_free(&sql);
	load->used_savepoints |= copy->aside.count > 0;
	return ok ? open_on_leader(copy, err) : METHOD_FAILS;
}

/*
 * The prepare step of a dry run: create the trial table, and start a COPY into
 * that instead of the target.
 */
static Verdict
prepare_trial(TableLoad *load, LoadError *err)
{
	Copy *copy = load->method_state;
	Connection *leader = load->run->leader;

	if (!tablelock_begin(load, err) ||
		!trialtable_create(load->table, load->reader, leader, &copy->trial_name,
						   err))
		return METHOD_FAILS;
	copy->plan.form.target = copy->trial_name.data;
	copy->plan.form.defaults = DEFAULTS_NULL;
	return open_on_leader(copy, err);
}

/* This is WorkerSteps.start: each worker shares the first one's stream. */
static void *
share_stream(void *arg, int index, LoadError *err)
{
	Copy *copy = arg;

	(void) err;
	if (index > 0)
		copy->workers[index].stream = copy->workers[0].stream;
	return &copy->workers[index];
}

/* The load step: have the workers take turns at the stream. */
static bool
load_rows(TableLoad *load, LoadError *err)
{
	WorkerSteps steps = {.nturns = NUM_TURNS,
						 .start = share_stream,
						 .process = copyworker_process,
						 .arg = load->method_state};

	return crew_run(load->method_state, &steps, err);
}

/*
 * After an index has refused the rows, copy them again with the indexes in
 * place, so that COPY names the line.  err is kept unless that fails in the
 * same way.
 */
static void
find_line(const TableLoad *load, LoadError *err)
{
	TableLoad again = {.run = load->run,
					   .target = load->target,
					   .table = load->table,
					   .options = load->options};
	LoadError found = {0};

	again.options.max_errors = 0;
	again.options.workers_given = false;
	if (!setaside_undo(load, &found) ||
		(again.reader = reader_create_again(load->reader)) == NULL)
		return;
	progress_notice(
		false,
		"an index has refused a row; loading them again, to find its line");
	if (!(assess(&again, &found) == METHOD_SERVES &&
		  open_on_leader(again.method_state, &found) == METHOD_SERVES &&
		  load_rows(&again, &found) &&
		  crew_end_streams(again.method_state, &found)) &&
		found.file != NULL && strcmp(found.sqlstate, err->sqlstate) == 0)
		*err = found;
	copy_method.release(&again);
	reader_free(again.reader);
}

/* The finish step: end the COPY, and restore what was set aside. */
static bool
finish(TableLoad *load, LoadError *err)
{
	const Copy *copy = load->method_state;

	if (!crew_end_streams(copy, err))
		return false;
	if (setaside_restore(&copy->aside, load, err))
		return true;
	if (strcmp(err->sqlstate, SQLSTATE_UNIQUE) == 0 ||
		strcmp(err->sqlstate, SQLSTATE_EXCLUSION) == 0 ||
		strcmp(err->sqlstate, SQLSTATE_LIMIT_EXCEEDED) == 0 ||
		strncmp(err->sqlstate, "22", 2) == 0)
		find_line(load, err);
	return false;
}

/* The finish step of a dry run, which also frees the trial table's name. */
static bool
finish_trial(TableLoad *load, LoadError *err)
{
	const Copy *copy = load->method_state;

	return finish(load, err) &&
		   connection_executef(load->run->leader, err, "DROP TABLE %s",
							   copy->trial_name.data);
}

/* The release step: give up any open statements, and free the state. */
static void
release(TableLoad *load)
{
	Copy *copy = load->method_state;

	crew_free(copy);
	buffer_free(&copy->trial_name);
	setaside_free(&copy->aside);
	copyplan_free(&copy->plan);
	free(copy);
}

const Method copy_method = {"copy", assess, prepare, load_rows,
							finish, NULL,	release};
const Method copy_trial_method = {"copy",	 assess_trial, prepare_trial,
								  load_rows, finish_trial, NULL,
								  release};
const Method parallel_copy_trial_method = {
	"parallel-copy", assess_trial, prepare_trial, load_rows,
	finish_trial,	 NULL,		   release};
