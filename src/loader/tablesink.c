/*
 * tablesink.c
 *	  The sink that stores the rows in their tables.
 */
#include "loader/tablesink.h"

#include "loader/copy/copy.h"
#include "loader/copy/parallel.h"
#include "loader/direct/direct.h"
#include "loader/display/progress.h"
#include "loader/run/advance.h"
#include "loader/merge/merge.h"
#include "loader/run/transaction.h"
#include "loader/run/verify.h"
#include "loader/run/appname.h"
#include "loader/shard/sharded.h"

/* Set up the table's verifier, if --verify was given. */
static bool
admit(TableLoad *load, LoadError *err)
{
	return !load->run->options->verify ||
		   (load->verifier = verifier_create(load, err)) != NULL;
}

/* Compare the rows that the method has stored, if --verify was given. */
static bool
check(TableLoad *load, LoadError *err)
{
	int nmembers;
	Connection *const *members =
		transaction_members(load->run->transaction, &nmembers);

	return load->verifier == NULL ||
		   (appname_show(load, load->run->leader, PHASE_VERIFY, err) &&
			verifier_compare(load->verifier, members, nmembers, err));
}

/*
 * Carry out --advance-sequences just before the commit.  If the transaction has
 * branches, no connection sees all the rows until they are committed, so the
 * work is left to follow_up.
 */
static bool
seal(TableLoad *load, LoadError *err)
{
	const Run *run = load->run;

	load->sequences_await_commit = run->options->advance_sequences &&
								   transaction_has_branches(run->transaction);
	return appname_show(load, run->leader, PHASE_COMMIT, err) &&
		   (!run->options->advance_sequences || load->sequences_await_commit ||
			advance_sequences(run->leader, load->target, err));
}

/*
 * Run ANALYZE on the table.  The rows are already committed, so a failure is
 * only a warning.
 */
static void
analyze(const TableLoad *load)
{
	Buffer text = {0};
	LoadError err;

	progress_set_phase(PHASE_ANALYZE);
	buffer_printf(&text, "ANALYZE %s", load->target->name);
	if (!appname_show(load, load->run->leader, PHASE_ANALYZE, &err) ||
		!connection_execute(load->run->leader, text.data, &err))
	{
		text.len = 0;
		buffer_printf(&text, "the load was committed, but ANALYZE failed: %s",
					  err.message);
		progress_notice(true, text.data);
	}
	buffer_free(&text);
}

/*
 * After the commit, advance the sequences if that had to wait, or warn if they
 * are behind; then carry out --analyze.
 */
static void
follow_up(TableLoad *load)
{
	const Run *run = load->run;
	LoadError failure;

	if (load->sequences_await_commit &&
		!advance_sequences(run->leader, load->target, &failure))
	{
		progress_notice(
			true,
			"the load was committed, but its sequences were not advanced");
		progress_notice(true, failure.message);
	}
	if (!run->options->advance_sequences)
		advance_warn_if_needed(load);
	if (run->options->analyze)
		analyze(load);
}

const Methods storing_methods = {&direct_method, &sharded_method, &copy_method,
								 &parallel_copy_method};

const Sink table_sink = {
	.methods = &storing_methods,
	.staging_methods = &storing_methods,
	.admit = admit,
	.check = check,
	.merge = merge_apply,
	.seal = seal,
	.follow_up = follow_up,
};
