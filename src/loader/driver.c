/*
 * driver.c
 *	  Take a run's tables through one transaction.
 *
 * This is the whole order of a load.  It does no work itself: the methods store
 * the rows, and the sink says which methods those are and what follows them.
 */
#include "loader/driver.h"

#include <stdio.h>

#include "base/clock.h"
#include "loader/display/progress.h"
#include "loader/stage/staging.h"
#include "loader/reject/rejects.h"
#include "loader/run/minrows.h"
#include "loader/run/tablelock.h"
#include "loader/run/transaction.h"
#include "loader/tables/job.h"

/* Let the table's method, if it has one, free its state, and forget it. */
static void
release_method(TableLoad *load)
{
	if (load->method != NULL)
		load->method->release(load);
	load->method = NULL;
	load->method_state = NULL;
}

/*
 * Give the table this method in place of any other, and ask the method whether
 * it can load the table.
 */
static Verdict
try_method(TableLoad *load, const Method *method, LoadError *err)
{
	release_method(load);
	load->method = method;
	load->summary.method = method->name;
	return method->assess(load, err);
}

/* Return the methods among which a table's is chosen. */
static const Methods *
list_methods(const Sink *sink, const TableLoad *load)
{
	return load->is_staged ? sink->staging_methods : sink->methods;
}

/*
 * Tell the user why COPY is used, unless an earlier table had the same reason.
 */
static void
announce_copy(Run *run, const LoadError *why)
{
	Buffer line = {0};

	if (strcmp(run->copy_reason, why->message) == 0)
		return;
	snprintf(run->copy_reason, sizeof(run->copy_reason), "%s", why->message);
	buffer_printf(&line, "using COPY, because %s%s%s", why->message,
				  why->hint[0] != '\0' ? ". For a direct load: " : "",
				  why->hint);
	progress_notice(false, line.data);
	buffer_free(&line);
}

/*
 * Switch the table to COPY after the direct method has declined, and tell the
 * user why.  On entry, *err holds the reason, and in its hint what would allow
 * a direct load.  Fails if the options insist on a direct load.
 */
static bool
fall_back_to_copy(const Sink *sink, TableLoad *load, LoadError *err)
{
	const LoadOptions *options = &load->options;
	bool wal_off = options->wal == CHOICE_OFF;
	LoadError why = *err;

	if (options_insist_on_direct(options))
	{
		error_set(err, "cannot load directly%s: %s",
				  wal_off ? ", as --wal=off requires" : "", why.message);
		if (why.hint[0] != '\0')
			error_hint(err, "%s", why.hint);
		else
			error_hint(err, "%s--method=copy.",
					   wal_off ? "Leave out --wal=off, and use " : "Use ");
		return false;
	}
	snprintf(load->summary.reason, sizeof(load->summary.reason), "%s",
			 why.message);
	announce_copy(load->run, &why);
	return try_method(load, list_methods(sink, load)->copy, err) ==
		   METHOD_SERVES;
}

/*
 * Choose the table's method: the COPY method that --method names, or else the
 * direct one, with COPY as the fallback.
 */
static bool
choose_method(const Sink *sink, TableLoad *load, LoadError *err)
{
	const Methods *methods = list_methods(sink, load);
	MethodChoice choice = load->options.method;
	Verdict verdict;

	if (choice == METHOD_COPY || choice == METHOD_PARALLEL_COPY)
	{
		const Method *given =
			choice == METHOD_COPY ? methods->copy : methods->parallel_copy;

		snprintf(load->summary.reason, sizeof(load->summary.reason),
				 "--method=%s was given", given->name);
		return try_method(load, given, err) == METHOD_SERVES;
	}
	verdict = try_method(load,
						 load->table->is_sharded && !load->run->is_compound
							 ? methods->sharded
							 : methods->direct,
						 err);
	return verdict == METHOD_DECLINES ? fall_back_to_copy(sink, load, err)
									  : verdict == METHOD_SERVES;
}

/* Open a table's input, give it any staging table, and choose its method. */
static bool
admit_table(const Sink *sink, TableLoad *load, LoadError *err)
{
	return job_open_input(load, err) && sink->admit(load, err) &&
		   (!load->is_staged || staging_begin(load, err)) &&
		   choose_method(sink, load, err);
}

/*
 * Prepare, load and finish one table, within the transaction.
 *
 * The direct method may still decline here, and then COPY takes over.  The
 * direct method may have taken locks that COPY would not.  So unless the
 * options ask for those, or other work would be lost, the transaction starts
 * afresh.
 */
static bool
load_table(const Sink *sink, TableLoad *load, LoadError *err)
{
	Transaction *transaction = load->run->transaction;
	Verdict verdict = load->method->prepare(load, err);

	if (verdict == METHOD_DECLINES)
	{
		bool afresh =
			!load->run->is_compound && !options_exclude_writers(&load->options);

		if (afresh)
			transaction_end(transaction);
		if (!fall_back_to_copy(sink, load, err) ||
			(afresh && !transaction_begin(transaction, err)))
			return false;
		verdict = load->method->prepare(load, err);
	}
	return verdict == METHOD_SERVES && load->method->load(load, err) &&
		   load->method->finish(load, err);
}

/* Take one table through all its own steps, within the transaction. */
static bool
take_table(const Sink *sink, TableLoad *load, LoadError *err)
{
	double start = clock_now();

	if ((load->run->is_compound && !admit_table(sink, load, err)) ||
		!load_table(sink, load, err))
	{
		if (load->is_staged)
			staging_explain(err);
		return false;
	}
	release_method(load);
	if (!minrows_check(load, err) || !sink->check(load, err))
		return false;
	job_close_input(load);
	load->summary.seconds = clock_now() - start;
	return !load->is_staged || staging_end(load, err);
}

/* Take all the tables in their order, and merge each group after its last. */
static bool
take_tables(const Sink *sink, TableLoad *loads, int nloads, LoadError *err)
{
	int nstaged = 0;

	for (int i = 0; i < nloads; i++)
	{
		nstaged += loads[i].is_staged;
		if (!take_table(sink, &loads[i], err))
			return false;
		if (!loads[i].ends_group)
			continue;
		if (!sink->merge(&loads[i + 1 - nstaged], nstaged, err))
			return false;
		nstaged = 0;
	}
	return true;
}

/*
 * Begin the transaction, load every table, and commit, unless the sink stores
 * nothing.  Deferred constraints, which may span the tables, are checked by the
 * COMMIT.  The caller rolls back whatever is left open.
 */
static bool
run_transaction(const Sink *sink, Run *run, TableLoad *loads, int nloads,
				LoadError *err)
{
	bool ok = (run->has_begun || transaction_begin(run->transaction, err)) &&
			  (!run->is_compound || tablelock_take_all(loads, nloads, err)) &&
			  take_tables(sink, loads, nloads, err) &&
			  rejects_flush(run->rejects, err);

	if (sink->seal == NULL)
		return ok;
	for (int i = 0; ok && i < nloads; i++)
		ok = sink->seal(&loads[i], err);
	return ok && transaction_commit(run->transaction, err);
}

/* Roll back, and have the table's method explain the error, if it can do so. */
static void
explain_failure(TableLoad *load, LoadError *err)
{
	if (load->method == NULL || load->method->explain == NULL)
		return;
	transaction_end(load->run->transaction);
	load->method->explain(load, err);
}

/*
 * A lone table's method is chosen before the transaction, so that falling back
 * on COPY leaves no lock behind.
 */
bool
driver_run(const Sink *sink, Run *run, TableLoad *loads, int nloads,
		   LoadError *err)
{
	bool ok = (run->is_compound || admit_table(sink, &loads[0], err)) &&
			  run_transaction(sink, run, loads, nloads, err);

	/*
	 * Only a table that has failed still has its method.  Release that first:
	 * it may have a statement open, which ROLLBACK would have to wait for.
	 */
	for (int i = 0; i < nloads; i++)
	{
		explain_failure(&loads[i], err);
		release_method(&loads[i]);
	}
	transaction_end(run->transaction);
	return ok;
}
