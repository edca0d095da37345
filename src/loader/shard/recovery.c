/*
 * recovery.c
 *	  Settle the prepared transactions that a table's earlier loads have left.
 */
#include "loader/shard/recovery.h"

#include "loader/display/progress.h"
#include "loader/shard/node.h"

/*
 * Recover on each of the table's nodes.  *is_reached says if they all could be.
 */
static bool
recover_nodes(Connection *leader, const Table *table, Recovery *recovery,
			  bool *is_reached, LoadError *err)
{
	ShardMap map = {0};
	bool ok =
		shardmap_read(&map, leader, table->is_distributed, table->root, err);

	for (int i = 0; ok && i < map.nplacements;
		 i += shardmap_count_on_node(&map, i))
	{
		const Placement *placement = &map.placements[i];
		Leftovers found = {0};
		Connection *node;

		if (placement->is_on_coordinator || !placement->is_on_postgres)
			continue;
		node = node_connect(leader, placement, err);
		*is_reached = node != NULL;
		ok = node != NULL &&
			 prepared_find(leader, table->root, node, &found, err) &&
			 prepared_recover(node, &found, recovery, err);
		vector_free(&found);
		connection_close(node);
	}
	shardmap_free(&map);
	return ok;
}

/*
 * A guard on the leader's server must outlast its load's branches on the nodes.
 * So it is settled last; and it is found first, for if its load turns out to be
 * committed, those branches were all prepared before we look for them.
 */
static bool
recover(Connection *leader, const Table *table, bool on_nodes,
		Recovery *recovery, bool *is_reached, LoadError *err)
{
	Leftovers found = {0};
	bool ok;

	*is_reached = true;
	ok = prepared_find(leader, table->root, leader, &found, err) &&
		 (!on_nodes ||
		  recover_nodes(leader, table, recovery, is_reached, err)) &&
		 prepared_recover(leader, &found, recovery, err);
	vector_free(&found);
	return ok;
}

bool
recovery_run(Connection *leader, const Table *table, Recovery *recovery,
			 LoadError *err)
{
	bool is_reached;

	if (recover(leader, table, table->is_sharded, recovery, &is_reached, err))
		return true;
	err->outcome = OUTCOME_UNKNOWN;
	if (err->hint[0] == '\0')
		error_hint(
			err,
			"Run this again once that is mended, as the role that ran the load.");
	return false;
}

/*
 * No load has gone to the nodes of a coordinator without the extension.  Nor is
 * one that cannot be reached worth a warning: it may never have been.
 */
void
recovery_before_load(Run *run, const Table *table)
{
	Recovery recovery = {0};
	Buffer text = {0};
	bool on_nodes = false;
	bool is_reached = true;
	LoadError err;
	bool ok =
		(!table->is_sharded ||
		 connection_ask(
			 run->leader,
			 "SELECT true FROM pg_catalog.pg_extension WHERE extname" EQ "$1",
			 "pg_bulkfill", &on_nodes, &err)) &&
		recover(run->leader, table, on_nodes, &recovery, &is_reached, &err);

	if (recovery.ncommitted + recovery.nrolled_back > 0)
	{
		recovery_describe(&recovery, table, &text);
		progress_notice(true, text.data);
	}
	if (!ok && is_reached)
	{
		text.len = 0;
		buffer_printf(
			&text,
			"an earlier load could not be settled, which --recover explains: %s",
			err.message);
		progress_notice(true, text.data);
	}
	buffer_free(&text);
}

void
recovery_describe(const Recovery *recovery, const Table *table, Buffer *out)
{
	if (recovery->ncommitted + recovery->nrolled_back == 0)
		buffer_printf(out, "no load of %s has left a prepared transaction",
					  table->name);
	if (recovery->ncommitted > 0)
		buffer_printf(
			out,
			"an earlier load of %s was committed, and now has all its rows (%d prepared transaction%s)%s",
			table->name, recovery->ncommitted,
			recovery->ncommitted == 1 ? "" : "s",
			recovery->nrolled_back > 0 ? "; " : "");
	if (recovery->nrolled_back > 0)
		buffer_printf(
			out,
			"an earlier load of %s has failed, and is now rolled back (%d prepared transaction%s)",
			table->name, recovery->nrolled_back,
			recovery->nrolled_back == 1 ? "" : "s");
}
