/*
 * driver.c
 *	  Take a run's tables through one transaction.
 *
 * This is the whole order of a load.  It does no work itself: the methods store
 * the rows, and the sink says which methods those are and what follows them.
 */
#include "loader/driver.h"

#include <stdio.h>

#include "loader/display/progress.h"
#include "loader/run/transaction.h"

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

/*
 * Switch the table to COPY after the direct method has declined, and tell the
 * user why.  On entry, *err holds the reason, and in its hint what would allow
 * a direct load.  Fails if the options insist on a direct load.
 */
static bool
fall_back_to_copy(const Sink *sink, TableLoad *load, LoadError *err)
{
	const LoadOptions *options = load->run->options;
	bool wal_off = options->wal == CHOICE_OFF;
	LoadError why = *err;
	Buffer line = {0};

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
	buffer_printf(&line, "using COPY, because %s%s%s", why.message,
				  why.hint[0] != '\0' ? ". For a direct load: " : "", why.hint);
	progress_notice(false, line.data);
	buffer_free(&line);
	return try_method(load, sink->copy, err) == METHOD_SERVES;
}

/*
 * Choose the table's method: the COPY method that --method names, or else the
 * direct one, with COPY as the fallback.
 */
static bool
choose_method(const Sink *sink, TableLoad *load, LoadError *err)
{
	MethodChoice choice = load->run->options->method;
	Verdict verdict;

	if (choice == METHOD_COPY || choice == METHOD_PARALLEL_COPY)
	{
		const Method *given =
			choice == METHOD_COPY ? sink->copy : sink->parallel_copy;

		snprintf(load->summary.reason, sizeof(load->summary.reason),
				 "--method=%s was given", given->name);
		return try_method(load, given, err) == METHOD_SERVES;
	}
	verdict = try_method(load, sink->direct, err);
	return verdict == METHOD_DECLINES ? fall_back_to_copy(sink, load, err)
									  : verdict == METHOD_SERVES;
}

/*
 * Prepare, load and finish one table, within the transaction.
 *
 * The direct method may still decline here, and then COPY takes over.  The
 * direct method may have taken locks that COPY would not.  So unless the
 * options ask for those, or an earlier table would be lost, the transaction
 * starts afresh.
 */
static bool
load_table(const Sink *sink, TableLoad *load, bool is_first, LoadError *err)
{
	Transaction *transaction = load->run->transaction;
	Verdict verdict = load->method->prepare(load, err);

	if (verdict == METHOD_DECLINES)
	{
		bool afresh = is_first && !options_exclude_writers(load->run->options);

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

/*
 * Begin the transaction, load and check every table, and commit, unless the
 * sink stores nothing.  Deferred constraints, which may span the tables, are
 * checked by the COMMIT.  The caller rolls back whatever is left open.
 */
static bool
run_transaction(const Sink *sink, Run *run, TableLoad *loads, int nloads,
				LoadError *err)
{
	bool ok = transaction_begin(run->transaction, err);

	for (int i = 0; ok && i < nloads; i++)
		ok = load_table(sink, &loads[i], i == 0, err);
	for (int i = 0; ok && i < nloads; i++)
		ok = sink->check(&loads[i], err);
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

bool
driver_run(const Sink *sink, Run *run, TableLoad *loads, int nloads,
		   LoadError *err)
{
	bool ok = true;

	for (int i = 0; ok && i < nloads; i++)
		ok = sink->admit(&loads[i], err) && choose_method(sink, &loads[i], err);
	ok = ok && run_transaction(sink, run, loads, nloads, err);

	for (int i = 0; !ok && i < nloads; i++)
		explain_failure(&loads[i], err);

	/*
	 * Release the methods first: one may have a statement open, which ROLLBACK
	 * would have to wait for.
	 */
	for (int i = 0; i < nloads; i++)
		release_method(&loads[i]);
	transaction_end(run->transaction);
	return ok;
}
