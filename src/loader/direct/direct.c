/*
 * direct.c
 *	  The direct method: the client builds pages, and the extension writes them.
 *
 * The leader's transaction is the load's.  The workers' connections only carry
 * pages, which bear the leader's transaction id, so its COMMIT decides for all.
 * Where pages would not do, the leader inserts the same tuples as rows.
 */
#include "loader/direct/direct.h"

#include <stdio.h>
#include <stdlib.h>

#include "loader/direct/culprit.h"
#include "loader/direct/directworker.h"
#include "loader/protocol/start.h"
#include "loader/display/progress.h"
#include "loader/run/transaction.h"
#include "loader/direct/reporter.h"
#include "loader/run/appname.h"
#include "loader/server/slots.h"
#include "loader/target/obstacles.h"

#define PAGES_PER_MB (1024 * 1024 / PAGE_BYTES)

/* The method's state. */
typedef struct Direct
{
	TableLoad *load;
	const PageSink *sink;
	Started started;
	Plan *plan;
	Outlet outlet;
	bool connects; /* each worker tries for a connection of its own */
	int nworkers;
	DirectWorker **workers; /* NULL for one that could not start */
	uint64_t npages;		/* pages that the workers have sent */
	Reporter *reporter;
	double leader_seconds; /* that it had spent before the first row */
} Direct;

/*
 * Create the method's state, and ask the extension whether it can load the
 * table.  Declines if the server has no extension that we can use.  The sink
 * tells a real load from a dry run.
 */
static Verdict
assess_for(TableLoad *load, const PageSink *sink, LoadError *err)
{
	Direct *direct = load->method_state = memory_alloc(1, sizeof(Direct));
	Extension *extension = &load->run->extension;

	*direct = (Direct){.load = load, .sink = sink};
	if (!extension->is_known &&
		!extension_find(load->run->leader, extension, err))
		return METHOD_FAILS;
	if (extension->protocol == 0)
	{
		*err = extension->obstacle;
		return obstacles_add(load->table, load->run->leader, err)
				   ? METHOD_DECLINES
				   : METHOD_FAILS;
	}

	if (load->table->is_sharded && load->run->is_compound)
	{
		error_set(err, "%s is sharded, and is not the only table",
				  load->table->name);
		error_hint(err, "Load it by itself.");
		return METHOD_DECLINES;
	}

	/* Behind a pooler, a further connection might wait for the leader's. */
	direct->connects =
		workers_count(load) > 1 && !connection_is_pooled(load->run->leader);
	if (direct->connects)
		slots_count(&load->run->slots, load->run->leader);
	return start_assess(load, sink->stores, err);
}

/* The assess step of a real load, whose pages go to the server. */
static Verdict
assess(TableLoad *load, LoadError *err)
{
	return assess_for(load, &server_pages, err);
}

/* The assess step of a dry run, whose pages are dropped. */
static Verdict
assess_trial(TableLoad *load, LoadError *err)
{
	return assess_for(load, &discarded_pages, err);
}

/*
 * Return the words for the way in which the rows are stored, before the table's
 * name.
 */
static const char *
name_way(const Started *started, Locking locking)
{
	if (started->insert_pages == INSERT_ALL)
		return "insert rows into";
	if (started->new_storage)
		return "write new storage for";
	return locking == LOCKING_EXCLUSIVE ? "keep writers out, and append to"
										: "append to";
}

/*
 * Tell the user how the table will be loaded.  The plan is all that a dry run
 * has to show, so there it is a notice; otherwise it is only a detail.
 */
static void
announce_plan(const Direct *direct)
{
	const Table *table = direct->load->table;
	const ShardRole *role = &direct->load->role;
	const Started *started = &direct->started;
	Buffer text = {0};

	if (role->forwards && direct->plan->nleaves == 0)
		return;
	buffer_printf(&text, "plan: %s %s",
				  name_way(started, direct->load->options.locking),
				  table->name);
	if (role->nsiblings > 0)
		buffer_printf(&text, " and %d more", role->nsiblings);
	if (role->node != NULL)
		buffer_printf(&text, " on %s", role->node);
	buffer_printf(&text, " directly");
	if (table->kind == 'p')
		buffer_printf(&text, ", in %d partition%s", direct->plan->nleaves,
					  direct->plan->nleaves == 1 ? "" : "s");
	if (started->why != NULL &&
		(role->node == NULL || direct->load->options.locking == LOCKING_AUTO))
		buffer_printf(&text, ", because %s", started->why);
	if (started->insert_pages > 0)
		buffer_printf(&text, "; the first %d MB are inserted as rows",
					  (started->insert_pages + PAGES_PER_MB / 2) /
						  PAGES_PER_MB);
	if (direct->plan->server_checks)
		buffer_printf(&text, "; the server checks each row%s",
					  direct->plan->screens || !direct->sink->stores
						  ? ""
						  : ", in one backend");
	if (direct->plan->has_forest)
		buffer_printf(&text, "; B-trees are built from the rows as they pass");
	if (direct->sink->stores)
		progress_detail(text.data);
	else
		progress_notice(false, text.data);
	buffer_free(&text);
}

/*
 * Build the workers' plan from the extension's description of the table.  Fails
 * if the table is no longer the one that we looked up earlier.
 */
static bool
make_plan(Direct *direct, LoadError *err)
{
	const TableLoad *load = direct->load;
	Connection *leader = load->run->leader;
	PlanNeeds needs = {.is_current = load->run->extension.can_share,
					   .forwards = load->role.forwards,
					   .has_siblings = load->role.nsiblings > 0};

	/*
	 * To skip a row that an index expression refuses, we must find it before it
	 * is stored.  So with --max-errors, such an index makes the leader check
	 * each row.
	 */
	if (load->role.node != NULL)
		needs.leader_checks =
			load->options.max_errors > 0 && load->role.has_index_expressions;
	else if (load->options.max_errors > 0 && !load->table->is_distributed &&
			 !table_has_index_expressions(load->table, leader,
										  &needs.leader_checks, err))
		return false;
	direct->plan = plan_create(leader, load->table,
							   &direct->started.description, needs, err);
	return direct->plan != NULL && (direct->started.relid == load->table->oid ||
									table_report_change(load->table, err));
}

/* The prepare step: have the extension start the load, and make the plan. */
static Verdict
prepare(TableLoad *load, LoadError *err)
{
	Direct *direct = load->method_state;
	Verdict verdict =
		start_load(load, direct->sink->stores, &direct->started, err);

	if (verdict != METHOD_SERVES)
		return verdict;
	if (!make_plan(direct, err))
		return METHOD_FAILS;
	load->summary.frozen = direct->started.frozen;
	load->summary.exclusive =
		direct->started.new_storage || !load->run->extension.can_share;
	announce_plan(direct);
	return METHOD_SERVES;
}

/*
 * Move a worker's sender from the leader's connection to one of its own.  If
 * that fails, the sender is left on the leader's.
 */
static bool
connect_sender(const Direct *direct, int index, Sender *sender, LoadError *err)
{
	sender->connection = slots_connect(&direct->load->run->slots, index, err);
	if (sender->connection != NULL &&
		appname_show(direct->load, sender->connection, PHASE_LOAD, err) &&
		sender_prepare(sender, err) &&
		evaluator_prepare(direct->plan, sender->connection, err))
		return true;
	connection_close(sender->connection);
	sender->connection = direct->load->run->leader;
	return false;
}

/*
 * A worker that should have a connection of its own and cannot get one either
 * drops out, or falls back on the leader's.
 */
DirectWorker *
direct_start_worker(const TableLoad *load, int index, bool may_drop_out,
					LoadError *err)
{
	Direct *direct = load->method_state;
	Sender sender = sender_make(&direct->outlet);

	if (direct->connects && !connect_sender(direct, index, &sender, err) &&
		may_drop_out)
	{
		sender_free(&sender);
		return NULL;
	}
	return direct->workers[index] =
			   directworker_create(load, direct->plan, sender);
}

/* This is WorkerSteps.start.  The load needs one worker, so the first stays. */
static void *
start_worker(void *load, int index, LoadError *err)
{
	return direct_start_worker(load, index, index > 0, err);
}

/*
 * Send the worker's waiting rows and full pages, and wait until its writer has
 * taken those.  Its open pages are left for send_last_pages.
 */
bool
direct_finish_worker(void *worker, LoadError *err)
{
	DirectWorker *self = worker;

	return store_send_waiting(&self->store, err) &&
		   pagebuffers_send_full(&self->store.buffers, err) &&
		   connection_drain(self->sender.connection, err);
}

/*
 * Send the pages that are left once all the workers have ended.  The first
 * worker repacks the others' tuples with its own, so that each target ends with
 * one part-filled page rather than one for each worker.
 */
static bool
send_last_pages(const Direct *direct, LoadError *err)
{
	DirectWorker *first = direct->workers[0];

	for (int i = 1; i < direct->nworkers; i++)
		if (direct->workers[i] != NULL &&
			!pagebuffers_merge(&first->store.buffers,
							   &direct->workers[i]->store.buffers, err))
			return false;
	return store_send_waiting(&first->store, err) &&
		   pagebuffers_send_all(&first->store.buffers, err) &&
		   connection_drain(first->sender.connection, err);
}

/* Have all the workers' writers run a statement on the token, side by side. */
static bool
run_on_writers(const Direct *direct, const char *sql, LoadError *err)
{
	Param token =
		BINARY_PARAM(direct->outlet.token.data, direct->outlet.token.len);
	bool ok = true;

	for (int i = 0; ok && i < direct->nworkers; i++)
		if (direct->workers[i] != NULL)
			ok = connection_send(direct->workers[i]->sender.connection, sql, 1,
								 &token, err);
	for (int i = 0; ok && i < direct->nworkers; i++)
		if (direct->workers[i] != NULL)
			ok = connection_drain(direct->workers[i]->sender.connection, err);
	return ok;
}

/* Have the writers build the indexes whose keys they have taken, if any. */
static bool
build_indexes(const Direct *direct, LoadError *err)
{
	Connection *leader = direct->load->run->leader;

	if (!direct->plan->has_forest)
		return true;
	progress_set_phase(PHASE_INDEXES);
	return appname_show(direct->load, leader, PHASE_INDEXES, err) &&
		   run_on_writers(direct, "SELECT bulkfill.flush_keys($1)", err) &&
		   connection_execute(leader, "SELECT bulkfill.divide_indexes()",
							  err) &&
		   run_on_writers(direct, "SELECT bulkfill.pack_indexes($1)", err);
}

/* Add up the time that has been spent on all the load's connections. */
static double
count_server_seconds(const Direct *direct)
{
	Connection *leader = direct->load->run->leader;
	double seconds = connection_seconds(leader);

	for (int i = 0; i < direct->nworkers; i++)
		if (direct->workers[i] != NULL &&
			direct->workers[i]->sender.connection != leader)
			seconds +=
				connection_seconds(direct->workers[i]->sender.connection);
	return seconds;
}

/*
 * Add the workers' counts to the summary, give up their connections and free
 * them.  Returns how many pages they sent.
 */
static uint64_t
dismiss_workers(const Direct *direct)
{
	TableLoad *load = direct->load;
	uint64_t npages = 0;

	for (int i = 0; i < direct->nworkers; i++)
	{
		DirectWorker *worker = direct->workers[i];

		if (worker == NULL)
			continue;
		npages += worker->sender.npages;
		load->summary.rows += worker->store.nrows;
		if (worker->sender.connection != load->run->leader)
			slots_release(&load->run->slots, i, worker->sender.connection);
		directworker_free(worker);
	}
	free(direct->workers);
	return npages;
}

/*
 * Replace a worker's error with the leader's, if the leader's connection has
 * been lost.  A writer can tell its worker only that the load is over (SQLSTATE
 * 55000), whereas the leader may have been told why.
 */
static void
prefer_leaders_error(const TableLoad *load, LoadError *err)
{
	LoadError own;

	if (err->file == NULL && strcmp(err->sqlstate, SQLSTATE_WRONG_STATE) == 0 &&
		!connection_execute(load->run->leader, "SELECT", &own) &&
		PQstatus(connection_handle(load->run->leader)) == CONNECTION_BAD)
		*err = own;
}

/*
 * Fill in what the senders share.  Unless the user has chosen, they compress
 * only for a remote server.
 */
static void
open_outlet(Direct *direct)
{
	const Run *run = direct->load->run;
	const Started *started = &direct->started;
	Outlet *outlet = &direct->outlet;

	outlet->sink = direct->sink;
	outlet->leader = run->leader;
	outlet->token = started->token;
	outlet->compress = run->options->compress == CHOICE_AUTO
						   ? !login_is_local(connection_handle(run->leader))
						   : run->options->compress == CHOICE_ON;
	if (started->claims_later)
		outlet->claimed =
			memory_alloc(direct->plan->ntargets, sizeof(atomic_bool));
	outlet->insert_bytes = started->insert_pages == INSERT_ALL
							   ? INT64_MAX
							   : (int64_t) started->insert_pages * PAGE_BYTES;
}

/*
 * Have the workers any use for connections of their own?  If they write no
 * pages, that is only to have values converted and rows checked side by side.
 */
static bool
needs_writers(const Direct *direct)
{
	const Table *table = direct->load->table;
	bool needed = direct->started.insert_pages != INSERT_ALL ||
				  (direct->plan->server_checks && direct->plan->screens);

	for (int i = 0; i < table->ncolumns; i++)
		needed |= direct->plan->encoders[FORM_TEXT][i] == NULL &&
				  (direct->load->role.node != NULL ||
				   input_may_have_column(direct->load->reader, table, i, true));
	return needed;
}

/*
 * Note in the summary what kind of WAL the load has written, once its pages are
 * counted.
 */
static void
summarize_wal(const Direct *direct)
{
	Summary *summary = &direct->load->summary;
	const Started *started = &direct->started;
	bool only_rows = started->insert_pages != 0 && direct->npages == 0 &&
					 strcmp(started->wal_mode, "page-images") == 0;

	snprintf(summary->wal, sizeof(summary->wal), "%s",
			 only_rows ? "rows" : started->wal_mode);
}

const Plan *
direct_get_plan(const TableLoad *load)
{
	return ((const Direct *) load->method_state)->plan;
}

bool
direct_open(TableLoad *load, LoadError *err)
{
	Direct *direct = load->method_state;

	direct->leader_seconds = connection_seconds(load->run->leader);
	open_outlet(direct);
	direct->nworkers = workers_count(load);
	direct->connects &= needs_writers(direct);
	direct->workers = memory_alloc(direct->nworkers, sizeof(void *));
	if (!appname_show(load, load->run->leader, PHASE_LOAD, err))
		return false;
	if (load->run->extension.can_share && direct->sink->stores &&
		load->role.node == NULL)
		direct->reporter = reporter_start(load);
	return true;
}

bool
direct_close(TableLoad *load, bool ok, LoadError *err)
{
	Direct *direct = load->method_state;

	ok = ok && send_last_pages(direct, err);
	reporter_stop(direct->reporter);
	load->summary.server_seconds +=
		count_server_seconds(direct) - direct->leader_seconds;
	ok = ok && build_indexes(direct, err);
	direct->npages = dismiss_workers(direct);
	summarize_wal(direct);
	if (!ok)
		prefer_leaders_error(load, err);
	return ok;
}

/* The load step: run the workers over the input, and send all their rows. */
static bool
load_rows(TableLoad *load, LoadError *err)
{
	const Direct *direct = load->method_state;
	bool ok = direct_open(load, err);
	WorkerSteps steps = {
		.nturns = direct->plan->ordered_defaults ? TURN_DEFAULTS + 1 : 0,
		.start = start_worker,
		.process = directworker_process,
		.finish = direct->nworkers > 1 ? direct_finish_worker : NULL,
		.arg = load};

	return direct_close(
		load, ok && workers_run(load, &steps, direct->nworkers, err), err);
}

/* Find out how much the WAL has held the load up, for --verbose. */
static bool
measure_wal(TableLoad *load, LoadError *err)
{
	PGresult *result;

	if (!progress_is_verbose() || !load->run->extension.can_share)
		return true;
	result = connection_query(
		load->run->leader, "SELECT bulkfill.plain_wal_seconds()", 0, NULL, err);
	if (result != NULL)
		load->summary.plain_wal_seconds =
			strtod(PQgetvalue(result, 0, 0), NULL);
	PQclear(result);
	return result != NULL;
}

/*
 * The finish step: have the extension check our counts of pages and rows, and
 * update the indexes, keys and statistics.
 */
static bool
finish(TableLoad *load, LoadError *err)
{
	const Direct *direct = load->method_state;
	char sql[96];

	/* The extension flushed the transaction's id before the first page. */
	if (direct->started.insert_pages != INSERT_ALL)
		transaction_note_xid_logged(load->run->transaction);
	snprintf(sql, sizeof(sql), "SELECT bulkfill.finish(%llu, %llu)",
			 (unsigned long long) direct->npages,
			 (unsigned long long) load->summary.rows);
	return measure_wal(load, err) &&
		   connection_execute(load->run->leader, sql, err);
}

/* The finish step of a dry run: have the extension give up the load. */
static bool
finish_trial(TableLoad *load, LoadError *err)
{
	return connection_execute(load->run->leader, "SELECT bulkfill.abort()",
							  err);
}

/* The explain step: find the line of a row that broke a key. */
static void
explain(TableLoad *load, LoadError *err)
{
	const Direct *direct = load->method_state;

	if (direct->plan != NULL && err->file == NULL)
		culprit_locate(
			load, direct->plan,
			(Testimony){.text = connection_culprit(load->run->leader)}, err);
}

/* The release step: free the state, however far the load has come. */
static void
release(TableLoad *load)
{
	Direct *direct = load->method_state;

	free(direct->outlet.claimed);
	plan_free(direct->plan);
	start_free(&direct->started);
	free(direct);
}

const Method direct_method = {"direct", assess,	 prepare, load_rows,
							  finish,	explain, release};
const Method direct_trial_method = {
	"direct", assess_trial, prepare, load_rows, finish_trial, NULL, release};
