/*
 * network.c
 *	  Find the servers of a sharded table, lock it, and start a load on each.
 */
#include "loader/shard/network.h"

#include <stdlib.h>

#include "loader/direct/direct.h"
#include "loader/run/tablelock.h"
#include "loader/run/transaction.h"
#include "loader/shard/guard.h"

/* List the partitions of table $1 that are the coordinator's own. */
/* clang-format off */
static const char own_leaves_sql[] =
	"SELECT pg_catalog.format('%s.%I', relnamespace::pg_catalog.regnamespace, relname), "
	"  pg_catalog.pg_relation_size(oid) OPERATOR(pg_catalog.>) 0 "
	"FROM pg_catalog.pg_class WHERE relkind" EQ "'r' AND oid" EQ "ANY " TABLE_TREE;
/* clang-format on */

void
network_stop_watching(Network *self, LoadError *err)
{
	standoff_stop(self->standoff, err);
	self->standoff = NULL;
}

/* Roll back and forget the nodes, and the map that they were found in. */
static void
drop_nodes(Network *self)
{
	LoadError ignored;

	network_stop_watching(self, &ignored);
	for (int i = 0; self->nodes != NULL && i < self->map.nnodes; i++)
		node_release(&self->nodes[i]);
	free(self->nodes);
	self->nodes = NULL;
	self->claims.count = self->map.is_citus;
	shardmap_free(&self->map);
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
reach_nodes(Network *self, Connection *side, Verdict *verdict, LoadError *err)
{
	const ShardMap *map = &self->map;
	LoadError why;

	if (map->obstacle != NULL)
	{
		error_set(&why, "%s", map->obstacle);
		add_verdict(verdict, err, METHOD_DECLINES, &why);
		return;
	}
	self->nodes = memory_alloc(map->nnodes, sizeof(Node));
	for (int first = 0, count;
		 first < map->nplacements && *verdict != METHOD_FAILS; first += count)
	{
		Node *node = &self->nodes[map->placements[first].node];

		count = shardmap_count_on_node(map, first);
		add_verdict(verdict, err,
					node_reach(node, &self->front, side,
							   &map->placements[first], count, &self->claims,
							   &why),
					&why);
		if (node->run.leader == NULL)
			break;
	}
}

/* Fail unless the coordinator can decide the load and, for Citus, guard it. */
static bool
check_coordinator(Network *self, LoadError *err)
{
	Room room;

	if (!room_measure(self->side, &room, err))
		return false;
	if (!room.may_decide)
		return error_set(err, ROOM_MAY_NOT_DECIDE);
	if (!self->front.table->is_distributed)
		return true;
	if (!guard_check_coordinator(self->side, err))
		return false;
	if (room.nfree > 0)
	{
		vector_push(&self->claims, room);
		return true;
	}
	error_set(err, "the coordinator has no room for a prepared transaction");
	error_hint(err, "Raise its max_prepared_transactions.");
	return false;
}

Verdict
network_assess(Network *self, const TableLoad *load, const Method *direct,
			   LoadError *err)
{
	Connection *leader = load->run->leader;
	const Table *table = load->table;
	Verdict verdict;
	LoadError why;

	*self = (Network){.direct = direct, .front = *load};
	self->front.role.forwards = true;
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
			 !check_coordinator(self, &why))
		add_verdict(&verdict, err, METHOD_DECLINES, &why);
	else if (!shardmap_read(&self->map, self->side, table->is_distributed,
							table->oid, &why))
		add_verdict(&verdict, err, METHOD_FAILS, &why);
	else
		reach_nodes(self, self->side, &verdict, err);
	return verdict;
}

/*
 * Lock the table with all its partitions, and then its shards' places.  Whoever
 * changes the table locks the coordinator before the nodes, and so must we.
 */
static bool
lock_table(Network *self, LoadError *err)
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
confirm_map(Network *self, LoadError *err)
{
	const Table *table = self->front.table;
	Verdict verdict = METHOD_SERVES;
	ShardMap map = {0};
	Connection *side = NULL;

	if (!shardmap_read(&map, self->side, table->is_distributed, table->oid,
					   err))
		verdict = METHOD_FAILS;
	else if (!shardmap_equal(&map, &self->map))
	{
		if (!(table->is_distributed || table_report_change(table, err)) ||
			(side = connection_clone(self->side, err)) == NULL)
			verdict = METHOD_FAILS;
		drop_nodes(self);
		self->map = map;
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
watch(Network *self, LoadError *err)
{
	VECTOR(Connection *) watched = {0};

	vector_push(&watched, self->front.run->leader);
	if (self->map.is_citus)
		vector_push(&watched, self->side);
	for (int i = 0; i < self->map.nnodes; i++)
		vector_push(&watched, self->nodes[i].run.leader);
	self->standoff = standoff_start(watched.items, (int) watched.count, err);
	vector_free(&watched);
	return self->standoff != NULL;
}

/* List the coordinator's own partitions, and note whether any has rows. */
static bool
list_own_leaves(Network *self, bool *has_rows, LoadError *err)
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
lock_copies(const Network *self, LoadError *err)
{
	if (self->front.options.dry_run)
		return true;
	for (int i = 0; i < self->map.nnodes; i++)
		if (!self->nodes[i].placements->is_on_coordinator &&
			!guard_lock_copies(self->nodes[i].run.leader, &self->map, err))
			return false;
	return guard_lock_copies(self->side, &self->map, err);
}

/*
 * Start the nodes' loads, in their order.  An empty shard of a table that has
 * rows has readers too, and so keeps its storage.
 */
static Verdict
prepare_nodes(Network *self, LoadError *err)
{
	const LoadOptions *options = &self->front.options;
	int nnodes = self->map.nnodes;
	Verdict verdict = METHOD_SERVES;
	bool has_rows = false;
	LoadError why;

	if (!watch(self, err) || !list_own_leaves(self, &has_rows, err))
		return METHOD_FAILS;
	for (int i = 0; verdict != METHOD_FAILS && i < nnodes; i++)
	{
		add_verdict(&verdict, err,
					node_assess(&self->nodes[i], &self->front, self->direct,
								nnodes, &why),
					&why);
		has_rows |= self->nodes[i].has_rows;
	}
	if (verdict == METHOD_SERVES && !lock_copies(self, err))
		return METHOD_FAILS;
	for (int i = 0; verdict == METHOD_SERVES && i < nnodes; i++)
		verdict =
			node_prepare(&self->nodes[i],
						 has_rows && options->locking == LOCKING_AUTO &&
							 !options->truncate && options->wal != CHOICE_OFF,
						 err);
	return verdict;
}

/* Note where each shard is.  Fails unless the plan has the map's partitions. */
static bool
list_destinations(Network *self, LoadError *err)
{
	const ShardMap *map = &self->map;
	const Plan *plan = direct_get_plan(&self->front);
	bool same =
		map->is_citus ? plan->nleaves == 0 : plan->nforeign == map->nshards;

	self->destinations = memory_alloc(map->nplacements, sizeof(Destination));
	for (int i = 0; same && i < map->nplacements; i++)
	{
		const Placement *each = &map->placements[i];

		self->destinations[each->shard * map->ncopies + each->copy] =
			(Destination){each->node,
						  (int) (each - self->nodes[each->node].placements)};
		same = map->is_citus ||
			   plan->foreign[each->shard] == strtoul(each->id, NULL, 10);
	}
	return same || table_report_change(self->front.table, err);
}

/*
 * The coordinator's load starts last, since COPY could not take over a
 * transaction that has one.
 */
Verdict
network_prepare(Network *self, LoadError *err)
{
	const TableLoad *load = &self->front;
	Verdict verdict =
		lock_table(self, err) ? confirm_map(self, err) : METHOD_FAILS;

	if (verdict == METHOD_SERVES)
		verdict = prepare_nodes(self, err);
	if (verdict == METHOD_SERVES && !load->options.dry_run &&
		!transaction_use_two_phases(load->run->transaction, load->table, err))
		return METHOD_FAILS;
	if (verdict == METHOD_SERVES)
		verdict = self->direct->prepare(&self->front, err);
	return verdict != METHOD_SERVES || list_destinations(self, err)
			   ? verdict
			   : METHOD_FAILS;
}

void
network_release(Network *self)
{
	drop_nodes(self);
	self->direct->release(&self->front);
	connection_close(self->side);
	PQclear(self->own_leaves);
	free(self->destinations);
	vector_free(&self->claims);
}
