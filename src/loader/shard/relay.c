/*
 * relay.c
 *	  One thread of a sharded load: from batches of rows to every node's pages.
 *
 * The coordinator's worker builds each tuple, with the defaults and the
 * session's settings that COPY would use.  The tuple is then translated for
 * each node that has a copy of its shard, whose worker checks it and stores it.
 */
#include "loader/shard/relay.h"

#include <stdlib.h>

#include "input/columns/locate.h"
#include "loader/direct/direct.h"

#define SQLSTATE_NULL_NOT_ALLOWED "22004"

/* The relay's way to one node. */
typedef struct Leg
{
	DirectWorker *worker;
	const Translation *translation; /* NULL if none is needed */
} Leg;

struct Relay
{
	const Network *network;
	DirectWorker *front; /* the coordinator's */
	Leg *legs;
	Buffer translated;

	/* Of the batch in hand. */
	VECTOR(int) nrefusals; /* see DirectWorker */
	bool has_stopped;
};

/* Hand a tuple of the coordinator's to the worker for one copy of its shard. */
static inline RowOutcome
deliver(Relay *self, const BatchContext *front, uint32_t row, Destination to,
		Tuple tuple)
{
	const Leg *leg = &self->legs[to.node];
	const Plan *plan = leg->worker->plan;
	BatchContext context = {leg->worker, front->worker, front->batch,
							front->err};
	int leaf = 0;

	if (leg->translation != NULL &&
		!translation_apply(leg->translation, &self->front->plan->layout,
						   &plan->layout, &tuple, &self->translated,
						   front->err))
		return STOP_FAILED;
	if (plan->needs.has_siblings)
	{
		PartitionChild shard = plan->routes->children[to.sibling];

		leaf = shard.node != NULL
				   ? route_tuple(shard.node, &plan->layout, tuple)
				   : shard.leaf;
	}
	if (leaf >= 0)
		return directworker_take(&context, row, leaf, tuple);
	error_set(front->err, "no partition of relation \"%s\" found for row",
			  self->front->plan->table->relname);
	error_sqlstate(front->err, SQLSTATE_CHECK);
	return directworker_reject(&context, row, -1, true);
}

/* Send a tuple to every copy of its shard; this is a Forwarder. */
static RowOutcome
forward(void *arg, const BatchContext *context, uint32_t row, int shard,
		Tuple tuple)
{
	Relay *self = arg;
	const ShardMap *map = &self->network->map;
	const Plan *plan = self->front->plan;
	RowOutcome outcome = GO_ON;

	if (map->ranges.count > 0 &&
		(shard = route_by_hash_ranges(&map->ranges, &plan->layout, tuple)) < 0)
	{
		error_set(context->err,
				  "the partition column of table %s cannot be NULL",
				  plan->table->name);
		error_sqlstate(context->err, SQLSTATE_NULL_NOT_ALLOWED);
		return directworker_reject(context, row, map->ranges.key.column, true);
	}
	for (int i = 0; outcome == GO_ON && i < map->ncopies; i++)
		outcome = deliver(self, context, row,
						  self->network->destinations[shard * map->ncopies + i],
						  tuple);
	self->has_stopped |= outcome != GO_ON;
	return outcome;
}

/*
 * The workers share out the nodes, to have them convert what the client cannot.
 */
Relay *
relay_create(const Network *network, int index, LoadError *err)
{
	int nnodes = network->map.nnodes;
	Relay *self = memory_alloc(1, sizeof(Relay));

	self->network = network;
	self->front = direct_start_worker(&network->front, index, false, err);
	self->front->forward = forward;
	self->front->forward_arg = self;
	self->legs = memory_alloc(nnodes, sizeof(Leg));
	for (int i = 0; i < nnodes; i++)
	{
		const Node *node = &network->nodes[i];
		DirectWorker *worker =
			direct_start_worker(&node->load, index, false, err);

		worker->input_column = node->translation.from_column;
		self->legs[i].worker = worker;
		if (translation_is_needed(&node->translation,
								  &self->front->plan->layout,
								  &worker->plan->layout))
			self->legs[i].translation = &node->translation;
		if (i == index % nnodes)
			evaluator_delegate(self->front->evaluator,
							   worker->sender.connection,
							   node->translation.converter_types);
	}
	return self;
}

void
relay_free(Relay *relay)
{
	if (relay == NULL)
		return;
	buffer_free(&relay->translated);
	vector_free(&relay->nrefusals);
	free(relay->legs);
	free(relay);
}

/* Have the nodes' workers count the refusals of each of a batch's rows. */
static void
start_counting(Relay *self, const RowBatch *batch)
{
	int *counts = vector_reserve(&self->nrefusals, batch->nrows);

	memset(counts, 0, batch->nrows * sizeof(int));
	for (int i = 0; i < self->network->map.nnodes; i++)
		self->legs[i].worker->nrefusals = counts;
}

/*
 * Fail for a row that some copies of its shard have stored, and others refused.
 */
static bool
check_copies_agree(const Relay *self, const RowBatch *batch, LoadError *err)
{
	for (uint32_t row = 0; row < batch->nrows; row++)
		if (self->nrefusals.items[row] % self->network->map.ncopies != 0)
		{
			error_set(
				err,
				"only some copies of the shard refuse the row, so it cannot be skipped");
			(void) batch_locate_error(batch, row, -1, err);
			return false;
		}
	return true;
}

/*
 * Even after a bad row, an earlier one may be among those that a node has
 * staged.
 */
bool
relay_process(void *arg, Worker *worker, const RowBatch *batch, LoadError *err)
{
	Relay *self = arg;
	bool has_copies = self->network->map.ncopies > 1;

	self->has_stopped = false;
	if (has_copies)
		start_counting(self, batch);
	if (!directworker_process(self->front, worker, batch, err))
		return false;
	for (int i = 0; i < self->network->map.nnodes; i++)
	{
		RowOutcome outcome = directworker_flush(
			&(BatchContext){self->legs[i].worker, worker, batch, err});

		if (outcome == STOP_FAILED)
			return false;
		self->has_stopped |= outcome != GO_ON;
	}
	return !has_copies || self->has_stopped ||
		   check_copies_agree(self, batch, err);
}

bool
relay_finish(void *arg, LoadError *err)
{
	const Relay *self = arg;
	bool ok = direct_finish_worker(self->front, err);

	for (int i = 0; ok && i < self->network->map.nnodes; i++)
		ok = direct_finish_worker(self->legs[i].worker, err);
	return ok;
}
