/*
 * sharded.c
 *	  The direct method for a table whose rows other servers hold.
 *
 * It runs one direct load on the coordinator, and one on each node, and has the
 * workers feed them all.  The coordinator's gives the defaults and the routes,
 * and stores the rows of any partitions that are its own.  The nodes'
 * transactions become branches of the coordinator's, and commit with it in two
 * phases.
 */
#include "loader/shard/sharded.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "loader/direct/culprit.h"
#include "loader/direct/direct.h"
#include "loader/run/transaction.h"
#include "loader/shard/relay.h"

/* The method's state. */
typedef struct Sharded
{
	Network network;
	Relay **relays;
	const Node *failed; /* the node whose error is the load's, or NULL */
} Sharded;

/* One node's share of a step that all take side by side. */
typedef struct Errand
{
	Sharded *sharded;
	Node *node;
	bool (*step)(TableLoad *load, LoadError *err);
	pthread_t thread;
	bool has_thread;
	LoadError *err;
} Errand;

static pthread_mutex_t failure_lock = PTHREAD_MUTEX_INITIALIZER;

/* Ask all the servers for their obstacles to this direct method. */
static Verdict
assess_with(TableLoad *load, const Method *direct, LoadError *err)
{
	Sharded *self = load->method_state = memory_alloc(1, sizeof(Sharded));

	return network_assess(&self->network, load, direct, err);
}

static Verdict
assess(TableLoad *load, LoadError *err)
{
	return assess_with(load, &direct_method, err);
}

static Verdict
assess_trial(TableLoad *load, LoadError *err)
{
	return assess_with(load, &direct_trial_method, err);
}

static Verdict
prepare(TableLoad *load, LoadError *err)
{
	Sharded *self = load->method_state;

	return network_prepare(&self->network, err);
}

/*
 * Run an errand.  The first to fail has the others cancelled, and gives the
 * error.
 */
static void *
run_errand(void *arg)
{
	const Errand *errand = arg;
	LoadError err;

	if (errand->step(&errand->node->load, &err))
		return NULL;
	pthread_mutex_lock(&failure_lock);
	if (errand->sharded->failed == NULL)
	{
		errand->sharded->failed = errand->node;
		*errand->err = err;
		connection_cancel(ALL_CONNECTIONS);
	}
	pthread_mutex_unlock(&failure_lock);
	return NULL;
}

/* Have all the nodes take a step, side by side as far as there are threads. */
static bool
run_on_nodes(Sharded *self, bool (*step)(TableLoad *, LoadError *),
			 LoadError *err)
{
	int count = self->network.map.nnodes;
	Errand *errands = memory_alloc(count, sizeof(Errand));

	for (int i = 0; i < count; i++)
	{
		errands[i] = (Errand){.sharded = self,
							  .node = &self->network.nodes[i],
							  .step = step,
							  .err = err};
		errands[i].has_thread = pthread_create(&errands[i].thread, NULL,
											   run_errand, &errands[i]) == 0;
		if (!errands[i].has_thread)
			run_errand(&errands[i]);
	}
	for (int i = 0; i < count; i++)
		if (errands[i].has_thread)
			pthread_join(errands[i].thread, NULL);
	free(errands);
	return self->failed == NULL;
}

/* This is WorkerSteps.start. */
static void *
start_relay(void *arg, int index, LoadError *err)
{
	Sharded *self = arg;

	return self->relays[index] = relay_create(&self->network, index, err);
}

static bool
close_node(TableLoad *load, LoadError *err)
{
	return direct_close(load, true, err);
}

/* The load step: open every server's load, run the workers, and close those. */
static bool
load_rows(TableLoad *load, LoadError *err)
{
	Sharded *self = load->method_state;
	Network *network = &self->network;
	Node *nodes = network->nodes;
	int nworkers = workers_count(&network->front);
	WorkerSteps steps = {.nturns =
							 direct_get_plan(&network->front)->ordered_defaults
								 ? TURN_DEFAULTS + 1
								 : 0,
						 .start = start_relay,
						 .process = relay_process,
						 .finish = relay_finish,
						 .arg = self};
	bool ok = direct_open(&network->front, err);
	int nopen = 0;

	while (ok && nopen < network->map.nnodes)
		ok = direct_open(&nodes[nopen++].load, err);
	self->relays = memory_alloc(nworkers, sizeof(void *));
	ok = ok && workers_run(&network->front, &steps, nworkers, err);
	for (int i = 0; i < nworkers; i++)
		relay_free(self->relays[i]);
	free((void *) self->relays);

	if (direct_close(&network->front, ok, err))
		return run_on_nodes(self, close_node, err);
	for (int i = 0; i < nopen; i++)
		(void) direct_close(&nodes[i].load, false, err);
	return false;
}

/* Make the table's summary of the coordinator's and the nodes'. */
static void
sum_up(const Network *network, Summary *total)
{
	bool has_leaves = direct_get_plan(&network->front)->nleaves > 0;

	*total = network->front.summary;
	total->rows = total->good;
	for (int i = 0; i < network->map.nnodes; i++)
	{
		const Summary *each = &network->nodes[i].load.summary;
		bool is_first = i == 0 && !has_leaves;

		snprintf(total->wal, sizeof(total->wal), "%s",
				 is_first || strcmp(total->wal, each->wal) == 0 ? each->wal
																: "mixed");
		total->frozen = each->frozen && (is_first || total->frozen);
		total->exclusive |= each->exclusive;
		total->server_seconds += each->server_seconds;
	}
}

/*
 * Give the run's transaction its branches, the guard last, and list the
 * holdings.
 */
static void
hand_over(Network *network, TableLoad *load)
{
	for (int i = 0; i < PQntuples(network->own_leaves); i++)
		vector_push(
			&load->holdings,
			(Holding){load->run->leader,
					  memory_strdup(PQgetvalue(network->own_leaves, i, 0)), 0});
	for (int i = 0; i < network->map.nnodes; i++)
		node_hand_over(&network->nodes[i], load);
	if (network->map.is_citus)
	{
		transaction_add_branch(load->run->transaction, network->side);
		network->side = NULL;
	}
}

/* The finish step: have every server finish its load. */
static bool
finish(TableLoad *load, LoadError *err)
{
	Sharded *self = load->method_state;
	Network *network = &self->network;
	LoadError ignored;

	if (!network->direct->finish(&network->front, err) ||
		!run_on_nodes(self, network->direct->finish, err))
		return false;
	network_stop_watching(network, &ignored);
	sum_up(network, &load->summary);
	if (!load->options.dry_run)
		hand_over(network, load);
	return true;
}

/*
 * The explain step: name a deadlock, or find the line of a row that broke a
 * key.
 */
static void
explain(TableLoad *load, LoadError *err)
{
	Sharded *self = load->method_state;
	Network *network = &self->network;
	const Node *node = self->failed;

	network_stop_watching(network, err);
	for (int i = 0; network->nodes != NULL && i < network->map.nnodes; i++)
		if (network->nodes[i].run.leader != NULL)
			transaction_end(network->nodes[i].run.transaction);
	if (node == NULL)
		direct_method.explain(&network->front, err);
	else
		culprit_locate(&network->front, direct_get_plan(&network->front),
					   (Testimony){connection_culprit(node->run.leader),
								   node->translation.ncolumns,
								   node->translation.same_column,
								   !network->map.is_citus},
					   err);
}

/* The release step: roll back what is not handed over, and free the state. */
static void
release(TableLoad *load)
{
	Sharded *self = load->method_state;

	network_release(&self->network);
	free(self);
}

const Method sharded_method = {"direct", assess,  prepare, load_rows,
							   finish,	 explain, release};
const Method sharded_trial_method = {"direct", assess_trial, prepare, load_rows,
									 finish,   NULL,		 release};
