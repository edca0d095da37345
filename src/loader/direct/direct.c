/*
 * direct.c
 *	  The direct method: the client builds pages, and the extension writes them.
 *
 * The leader's transaction is the load's.  The workers' connections only carry
 * pages, which bear the leader's transaction id, so its COMMIT decides for all.
 */
#include "loader/direct/direct.h"

#include <stdio.h>
#include <stdlib.h>

#include "loader/direct/directworker.h"
#include "loader/display/progress.h"
#include "loader/run/transaction.h"
#include "loader/server/login.h"

#define STRINGIFY(macro) STRINGIFY_EXPANDED(macro)
#define STRINGIFY_EXPANDED(text) #text

static const char begin_sql[] =
	"SELECT token, reason, hint, relid, new_storage, frozen, wal_mode FROM bulkfill.begin(" STRINGIFY(
		BULKFILL_PROTOCOL) ", " STRINGIFY(PAGE_BYTES) ", " STRINGIFY(MAX_ALIGN) ", $1, $2, $3, $4, $5, $6, $7, $8, $9)";

enum
{
	BEGUN_TOKEN,
	BEGUN_REASON,
	BEGUN_HINT,
	BEGUN_RELID,
	BEGUN_NEW_STORAGE,
	BEGUN_FROZEN,
	BEGUN_WAL_MODE
};

typedef struct Direct
{
	TableLoad *load;
	PGresult *begun;
	Plan *plan;
	bool compress;
	bool connects; /* each worker tries for a connection of its own */
	int nworkers;
	DirectWorker **workers; /* NULL for one that could not start */
} Direct;

static PGresult *
call_begin(const TableLoad *load, LoadError *err)
{
	const Options *options = load->options;
	Buffer given = {0};
	Buffer defaulted = {0};
	PGresult *result;

	load_list_attnums(load, true, &given);
	load_list_attnums(load, false, &defaulted);
	progress_await_lock(load->leader, load->leader);
	result = connection_query(
		load->leader, begin_sql, 9,
		(Param[]){BOOL_PARAM(__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__),
				  TEXT_PARAM(load->table->name), TEXT_PARAM(given.data),
				  TEXT_PARAM(defaulted.data), BOOL_PARAM(options->truncate),
				  BOOL_PARAM(!options->no_freeze),
				  TEXT_PARAM(options_choice_name(options->wal)),
				  BOOL_PARAM(options->skip_logical_decoding),
				  BOOL_PARAM(options->dry_run)},
		err);
	progress_set_phase(PHASE_START);
	buffer_free(&given);
	buffer_free(&defaulted);
	return result;
}

static const char *
begun_value(const Direct *direct, int column)
{
	return PQgetisnull(direct->begun, 0, column)
			   ? NULL
			   : PQgetvalue(direct->begun, 0, column);
}

static bool
make_plan(Direct *direct, LoadError *err)
{
	TableLoad *load = direct->load;
	Buffer text = {0};

	if ((direct->plan = plan_create(load->leader, load->table, err)) == NULL)
		return false;
	if (strcmp(begun_value(direct, BEGUN_RELID), load->table->oid_text) != 0)
		return table_report_change(load->table, err);

	/* A row that an index expression refuses must be found before it is stored.
	 */
	if (load->options->max_errors > 0 && !direct->plan->server_checks &&
		!table_has_index_expressions(load->table, load->leader,
									 &direct->plan->server_checks, err))
		return false;
	load->summary.frozen = *begun_value(direct, BEGUN_FROZEN) == 't';
	snprintf(load->summary.wal, sizeof(load->summary.wal), "%s",
			 begun_value(direct, BEGUN_WAL_MODE));
	if (!load->options->dry_run && !load->options->verbose)
		return true;

	buffer_printf(&text, "plan: %s %s directly",
				  *begun_value(direct, BEGUN_NEW_STORAGE) == 't'
					  ? "write new storage for"
					  : "append to",
				  load->table->name);
	if (load->table->kind == 'p')
		buffer_printf(&text, ", in %d partitions", direct->plan->nleaves);
	if (direct->plan->server_checks)
		buffer_printf(&text, "; the server checks each row");
	progress_notice(false, text.data);
	buffer_free(&text);
	return true;
}

/* Move the sender from the leader's connection to one of its own. */
static bool
connect_sender(const TableLoad *load, Sender *sender, LoadError *err)
{
	sender->connection = connection_clone(load->leader, err);
	if (sender->connection != NULL && sender_prepare(sender, err))
		return true;
	connection_close(sender->connection);
	sender->connection = load->leader;
	return false;
}

static void *
start_worker(void *arg, int index, LoadError *err)
{
	Direct *direct = arg;
	const TableLoad *load = direct->load;
	Sender sender = sender_make(load->leader, begun_value(direct, BEGUN_TOKEN),
								direct->compress);

	if (direct->connects && !connect_sender(load, &sender, err) && index > 0)
	{
		sender_free(&sender);
		return NULL;
	}
	return direct->workers[index] =
			   directworker_create(load, direct->plan, sender);
}

static bool
finish_worker(void *arg, LoadError *err)
{
	DirectWorker *worker = arg;

	return pagebuffers_send_full(&worker->store.buffers, err) &&
		   connection_drain(worker->sender.connection, err);
}

/*
 * The first worker packs what the others have left, to spare part-filled
 * pages.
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
	return pagebuffers_send_all(&first->store.buffers, err) &&
		   connection_drain(first->sender.connection, err);
}

/* Returns how many pages they sent. */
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
		if (worker->sender.connection != load->leader)
		{
			load->summary.server_seconds +=
				connection_seconds(worker->sender.connection);
			connection_close(worker->sender.connection);
		}
		directworker_free(worker);
	}
	free(direct->workers);
	return npages;
}

static bool
call_finish(const TableLoad *load, uint64_t npages, LoadError *err)
{
	char sql[96];

	snprintf(sql, sizeof(sql), "SELECT bulkfill.finish(%llu, %llu)",
			 (unsigned long long) npages,
			 (unsigned long long) load->summary.rows);
	return connection_execute(load->leader, sql, err);
}

static bool
load_rows(Direct *direct, LoadError *err)
{
	TableLoad *load = direct->load;
	WorkerSteps steps = {
		.nturns = direct->plan->ordered_defaults ? TURN_DEFAULTS + 1 : 0,
		.start = start_worker,
		.process = directworker_process,
		.arg = direct};
	double leader_seconds = connection_seconds(load->leader);
	uint64_t npages;
	bool ok;

	direct->nworkers = workers_count(load);
	direct->compress = load->options->compress == CHOICE_AUTO
						   ? !login_is_local(connection_handle(load->leader))
						   : load->options->compress == CHOICE_ON;

	/* Behind a pooler, a further connection might wait for the leader's. */
	direct->connects =
		direct->nworkers > 1 && !connection_is_pooled(load->leader);
	direct->workers = memory_alloc(direct->nworkers, sizeof(void *));
	steps.finish = direct->nworkers > 1 ? finish_worker : NULL;

	ok = workers_run(load, &steps, direct->nworkers, err) &&
		 send_last_pages(direct, err);
	npages = dismiss_workers(direct);
	load->summary.server_seconds +=
		connection_seconds(load->leader) - leader_seconds;
	return ok && (load->options->dry_run || call_finish(load, npages, err));
}

/* A worker hears only that the load is over; the leader may have heard why. */
static void
prefer_leaders_error(const TableLoad *load, LoadError *err)
{
	LoadError own;

	if (err->file == NULL && strcmp(err->sqlstate, "55000") == 0 &&
		!connection_execute(load->leader, "SELECT", &own) &&
		PQstatus(connection_handle(load->leader)) == CONNECTION_BAD)
		*err = own;
}

DirectResult
direct_run(TableLoad *load, LoadError *err)
{
	Direct direct = {.load = load};
	DirectResult result = DIRECT_FAILED;

	if (transaction_begin(load->leader, load->options, err))
		direct.begun = call_begin(load, err);

	if (direct.begun != NULL && begun_value(&direct, BEGUN_REASON) != NULL)
	{
		error_set(err, "%s", begun_value(&direct, BEGUN_REASON));
		error_hint(err, "%s", PQgetvalue(direct.begun, 0, BEGUN_HINT));
		result = DIRECT_IMPOSSIBLE;
	}
	else if (direct.begun != NULL && make_plan(&direct, err) &&
			 load_rows(&direct, err) && transaction_conclude(load, err) &&
			 (load->options->dry_run ||
			  transaction_commit_logged(load->leader, err)))
		result = DIRECT_DONE;
	else
		prefer_leaders_error(load, err);

	/* The server closes the fence first; see helper/core/load.c. */
	transaction_rollback(load->leader);
	plan_free(direct.plan);
	PQclear(direct.begun);
	return result;
}
