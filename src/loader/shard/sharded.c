/*
 * sharded.c
 *	  The direct method for a table whose rows other servers hold.
 *
 * It runs one direct load on the coordinator, and one on each node, and has the
 * workers feed them all.  The coordinator's gives the defaults and the routes,
 *and stores the rows of any partitions that are its own.  The nodes'
 *transactions become branches of the coordinator's, and commit with it in two
 *phases.
 */
#include "loader/shard/sharded.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "loader/direct/culprit.h"
#include "loader/direct/direct.h"
#include "loader/run/tablelock.h"
#include "loader/run/transaction.h"
#include "loader/shard/guard.h"
#include "loader/shard/relay.h"
#include "loader/shard/standoff.h"

/* List the partitions of table $1 that are the coordinator's own. */
/* clang-format off */
static const char own_leaves_sql[] =
	"SELECT pg_catalog.format('%s.%I', relnamespace::pg_catalog.regnamespace, relname), "
	"  pg_catalog.pg_relation_size(oid) OPERATOR(pg_catalog.>) 0 "
	"FROM pg_catalog.pg_class WHERE relkind" EQ "'r' AND oid" EQ "ANY " TABLE_TREE;
/* clang-format on */

/* The method's state. */
typedef struct Sharded
{
	const Method *direct; /* for each server */
	TableLoad front;	  /* the coordinator's load */
	Network network;
	Connection *side; /* to the coordinator; for Citus, it becomes the guard */
	PGresult *own_leaves;
	Standoff *standoff;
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

/* Roll back and forget the nodes, and the map that they were found in. */
static void
drop_nodes(Sharded *self)
{
	Network *network = &self->network;
	LoadError ignored;

	standoff_stop(self->standoff, &ignored);
	self->standoff = NULL;
	for (int i = 0; network->nodes != NULL && i < network->map.nnodes; i++)
		node_release(&network->nodes[i]);
	free(network->nodes);
	network->nodes = NULL;
	shardmap_free(&network->map);
}

/*
 * Add one server's verdict, and its reason, to those of the servers before it.
 */
static void
add_verdict(Verdict *total, LoadError *err, Verdict verdict,
			const LoadError *why)
{
	if (verdict == METHOD_DECLINES && *total == METHOD_DECLINES)
		error_join(err, why);
	else if (verdict != METHOD_SERVES)
	{
		*total = verdict;
		*err = *why;
	}
}

/*
 * Connect to the nodes of the map, and add their obstacles to those in *verdict
 * and err.  After one that cannot be reached, the next might be as slow to
 * fail.
 */
static void
reach_nodes(Sharded *self, Connection *side, Verdict *verdict, LoadError *err)
{
	const ShardMap *map = &self->network.map;
	LoadError why;

	if (map->obstacle != NULL)
	{
		error_set(&why, "%s", map->obstacle);
		add_verdict(verdict, err, METHOD_DECLINES, &why);
		return;
	}
	self->network.nodes = memory_alloc(map->nnodes, sizeof(Node));
	for (int first = 0, count;
		 first < map->nplacements && *verdict != METHOD_FAILS; first += count)
	{
		Node *node = &self->network.nodes[map->placements[first].node];

		count = shardmap_count_on_node(map, first);
		add_verdict(verdict, err,
					node_reach(node, &self->front, side,
							   &map->placements[first], count, &why),
					&why);
		if (node->run.leader == NULL)
			break;
	}
}

/*
 * Ask the coordinator and the nodes, before any lock, for all their obstacles.
 */
static Verdict
assess_with(TableLoad *load, const Method *direct, LoadError *err)
{
	Sharded *self = memory_alloc(1, sizeof(Sharded));
	Connection *leader = load->run->leader;
	const Table *table = load->table;
	Verdict verdict;
	LoadError why;

	*self = (Sharded){
		.direct = direct, .front = *load, .network.load = &self->front};
	self->front.role.forwards = true;
	load->method_state = self;
	verdict = direct->assess(&self->front, err);
	if (verdict == METHOD_FAILS || load->run->extension.protocol == 0)
		return verdict;

	if (connection_is_pooled(leader) || !table->may_share)
	{
		error_set(&why, "%s",
				  table->may_share ? "shards cannot be loaded through a pooler"
								   : "this role may not lock the whole table");
		add_verdict(&verdict, err, METHOD_DECLINES, &why);
	}
	else if ((self->side = connection_clone(leader, &why)) == NULL ||
			 (table->is_distributed && !guard_check_room(self->side, &why)))
		add_verdict(&verdict, err, METHOD_DECLINES, &why);
	else if (!shardmap_read(&self->network.map, self->side,
							table->is_distributed, table->oid, &why))
		add_verdict(&verdict, err, METHOD_FAILS, &why);
	else
		reach_nodes(self, self->side, &verdict, err);
	return verdict;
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

/*
 * Lock the table with all its partitions, and then its shards' places.  Whoever
 * changes the table locks the coordinator before the nodes, and so must we.
 */
static bool
lock_table(Sharded *self, LoadError *err)
{
	const TableLoad *load = &self->front;
	const LoadOptions *options = &load->options;
	const Table *table = load->table;
	const char *mode = !options_exclude_writers(options) || !table->may_lock
						   ? "ROW"
					   : options->truncate ? "ACCESS"
										   : "SHARE ROW";

	if (options->dry_run)
		return true;
	return tablelock_begin(load, err) &&
		   connection_executef(load->run->leader, err,
							   "LOCK TABLE %s%s IN %s EXCLUSIVE MODE",
							   table->only, table->name, mode) &&
		   (!table->is_distributed ||
			(transaction_begin_on(load->run->transaction, self->side, err) &&
			 connection_execute(
				 self->side, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
				 err) &&
			 guard_lock_placements(self->side, table, err)));
}

/*
 * Read the map again, now that it is locked, and follow any shards that have
 * moved.
 */
static Verdict
confirm_map(Sharded *self, LoadError *err)
{
	const Table *table = self->front.table;
	Verdict verdict = METHOD_SERVES;
	ShardMap map = {0};
	Connection *side = NULL;

	if (!shardmap_read(&map, self->side, table->is_distributed, table->oid,
					   err))
		verdict = METHOD_FAILS;
	else if (!shardmap_equal(&map, &self->network.map))
	{
		if (!(table->is_distributed || table_report_change(table, err)) ||
			(side = connection_clone(self->side, err)) == NULL)
			verdict = METHOD_FAILS;
		drop_nodes(self);
		self->network.map = map;
		map = (ShardMap){0};
	}
	if (side != NULL)
		reach_nodes(self, side, &verdict, err);
	connection_close(side);
	shardmap_free(&map);
	return verdict;
}

/* Start watching for deadlocks among the connections that take locks. */
static bool
watch(Sharded *self, LoadError *err)
{
	VECTOR(Connection *) watched = {0};

	vector_push(&watched, self->front.run->leader);
	if (self->network.map.is_citus)
		vector_push(&watched, self->side);
	for (int i = 0; i < self->network.map.nnodes; i++)
		vector_push(&watched, self->network.nodes[i].run.leader);
	self->standoff = standoff_start(watched.items, (int) watched.count, err);
	vector_free(&watched);
	return self->standoff != NULL;
}

/* List the coordinator's own partitions, and note whether any has rows. */
static bool
list_own_leaves(Sharded *self, bool *has_rows, LoadError *err)
{
	const Table *table = self->front.table;

	if (table->is_distributed)
		return true;
	self->own_leaves = connection_query(self->front.run->leader, own_leaves_sql,
										1, &TEXT_PARAM(table->oid_text), err);
	for (int i = 0; i < PQntuples(self->own_leaves); i++)
		*has_rows |= *PQgetvalue(self->own_leaves, i, 1) == 't';
	return self->own_leaves != NULL;
}

/* Take Citus's locks for shards that have several copies. */
static bool
lock_copies(const Sharded *self, LoadError *err)
{
	const Network *network = &self->network;

	if (self->front.options.dry_run)
		return true;
	for (int i = 0; i < network->map.nnodes; i++)
		if (!network->nodes[i].placements->is_on_coordinator &&
			!guard_lock_copies(network->nodes[i].run.leader, &network->map,
							   err))
			return false;
	return guard_lock_copies(self->side, &network->map, err);
}

/*
 * Start the nodes' loads, in their order.  An empty shard of a table that has
 * rows has readers too, and so keeps its storage.
 */
static Verdict
prepare_nodes(Sharded *self, LoadError *err)
{
	const LoadOptions *options = &self->front.options;
	const Network *network = &self->network;
	int nnodes = network->map.nnodes;
	Verdict verdict = METHOD_SERVES;
	bool has_rows = false;
	LoadError why;

	if (!watch(self, err) || !list_own_leaves(self, &has_rows, err))
		return METHOD_FAILS;
	for (int i = 0; verdict != METHOD_FAILS && i < nnodes; i++)
	{
		add_verdict(&verdict, err,
					node_assess(&network->nodes[i], &self->front, self->direct,
								nnodes, &why),
					&why);
		has_rows |= network->nodes[i].has_rows;
	}
	if (verdict == METHOD_SERVES && !lock_copies(self, err))
		return METHOD_FAILS;
	for (int i = 0; verdict == METHOD_SERVES && i < nnodes; i++)
		verdict =
			node_prepare(&network->nodes[i],
						 has_rows && options->locking == LOCKING_AUTO &&
							 !options->truncate && options->wal != CHOICE_OFF,
						 err);
	return verdict;
}

/* Note where each shard is.  Fails unless the plan has the map's partitions. */
static bool
list_destinations(Network *network, LoadError *err)
{
	const ShardMap *map = &network->map;
	const Plan *plan = direct_get_plan(network->load);
	bool same =
		map->is_citus ? plan->nleaves == 0 : plan->nforeign == map->nshards;

	network->destinations = memory_alloc(map->nplacements, sizeof(Destination));
	for (int i = 0; same && i < map->nplacements; i++)
	{
		const Placement *each = &map->placements[i];

		network->destinations[each->shard * map->ncopies + each->copy] =
			(Destination){each->node,
						  (int) (each - network->nodes[each->node].placements)};
		same = map->is_citus ||
			   plan->foreign[each->shard] == strtoul(each->id, NULL, 10);
	}
	return same || table_report_change(network->load->table, err);
}

/*
 * The prepare step.  The coordinator's load starts last, since COPY could not
 * take over a transaction that has one.
 */
static Verdict
prepare(TableLoad *load, LoadError *err)
{
	Sharded *self = load->method_state;
	Verdict verdict =
		lock_table(self, err) ? confirm_map(self, err) : METHOD_FAILS;

	if (verdict == METHOD_SERVES)
		verdict = prepare_nodes(self, err);
	if (verdict == METHOD_SERVES && !load->options.dry_run &&
		!transaction_use_two_phases(load->run->transaction, load->table, err))
		return METHOD_FAILS;
	if (verdict == METHOD_SERVES)
		verdict = self->direct->prepare(&self->front, err);
	return verdict != METHOD_SERVES || list_destinations(&self->network, err)
			   ? verdict
			   : METHOD_FAILS;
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
	Node *nodes = self->network.nodes;
	int nworkers = workers_count(&self->front);
	WorkerSteps steps = {.nturns =
							 direct_get_plan(&self->front)->ordered_defaults
								 ? TURN_DEFAULTS + 1
								 : 0,
						 .start = start_relay,
						 .process = relay_process,
						 .finish = relay_finish,
						 .arg = self};
	bool ok = direct_open(&self->front, err);
	int nopen = 0;

	while (ok && nopen < self->network.map.nnodes)
		ok = direct_open(&nodes[nopen++].load, err);
	self->relays = memory_alloc(nworkers, sizeof(void *));
	ok = ok && workers_run(&self->front, &steps, nworkers, err);
	for (int i = 0; i < nworkers; i++)
		relay_free(self->relays[i]);
	free((void *) self->relays);

	if (direct_close(&self->front, ok, err))
		return run_on_nodes(self, close_node, err);
	for (int i = 0; i < nopen; i++)
		(void) direct_close(&nodes[i].load, false, err);
	return false;
}

/* Make the table's summary of the coordinator's and the nodes'. */
static void
sum_up(const Sharded *self, Summary *total)
{
	bool has_leaves = direct_get_plan(&self->front)->nleaves > 0;

	*total = self->front.summary;
	total->rows = total->good;
	for (int i = 0; i < self->network.map.nnodes; i++)
	{
		const Summary *each = &self->network.nodes[i].load.summary;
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
hand_over(Sharded *self, TableLoad *load)
{
	for (int i = 0; i < PQntuples(self->own_leaves); i++)
		vector_push(&load->holdings,
					(Holding){load->run->leader,
							  memory_strdup(PQgetvalue(self->own_leaves, i, 0)),
							  0});
	for (int i = 0; i < self->network.map.nnodes; i++)
		node_hand_over(&self->network.nodes[i], load);
	if (self->network.map.is_citus)
	{
		transaction_add_branch(load->run->transaction, self->side);
		self->side = NULL;
	}
}

/* The finish step: have every server finish its load. */
static bool
finish(TableLoad *load, LoadError *err)
{
	Sharded *self = load->method_state;
	LoadError ignored;

	if (!self->direct->finish(&self->front, err) ||
		!run_on_nodes(self, self->direct->finish, err))
		return false;
	standoff_stop(self->standoff, &ignored);
	self->standoff = NULL;
	sum_up(self, &load->summary);
	if (!load->options.dry_run)
		hand_over(self, load);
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
	const Node *node = self->failed;

	standoff_stop(self->standoff, err);
	self->standoff = NULL;
	for (int i = 0; self->network.nodes != NULL && i < self->network.map.nnodes;
		 i++)
		if (self->network.nodes[i].run.leader != NULL)
			transaction_end(self->network.nodes[i].run.transaction);
	if (node == NULL)
		direct_method.explain(&self->front, err);
	else
		culprit_locate(&self->front, direct_get_plan(&self->front),
					   (Testimony){connection_culprit(node->run.leader),
								   node->translation.ncolumns,
								   node->translation.same_column,
								   !self->network.map.is_citus},
					   err);
}

/* The release step: roll back what is not handed over, and free the state. */
static void
release(TableLoad *load)
{
	Sharded *self = load->method_state;

	drop_nodes(self);
	self->direct->release(&self->front);
	connection_close(self->side);
	PQclear(self->own_leaves);
	free(self->network.destinations);
	free(self);
}

const Method sharded_method = {"direct", assess,  prepare, load_rows,
							   finish,	 explain, release};
const Method sharded_trial_method = {"direct", assess_trial, prepare, load_rows,
									 finish,   NULL,		 release};
