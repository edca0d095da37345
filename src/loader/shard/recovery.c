/*
 * recovery.c
 *	  Settle the prepared transactions that a table's earlier loads have left.
 */
#include "loader/shard/recovery.h"

#include <stdio.h>

#include "base/clock.h"
#include "loader/display/progress.h"
#include "loader/shard/guard.h"
#include "loader/shard/node.h"

/*
 * List the partition tree of root $1.  Are any of those foreign tables?  And
 * has this database the extension?
 */
/* clang-format off */
static const char family_sql[] =
	"SELECT tree, EXISTS (SELECT FROM pg_catalog.pg_foreign_table WHERE ftrelid" EQ "ANY (tree)), "
	"  EXISTS (SELECT FROM pg_catalog.pg_extension WHERE extname" EQ "'pg_bulkfill') "
	"FROM (SELECT ARRAY " TABLE_TREE ") t (tree)";
/* clang-format on */

enum
{
	FAMILY_TABLES,
	FAMILY_HAS_FOREIGN,
	FAMILY_HAS_EXTENSION
};

/* Recover on each of the nodes of the table's root. */
static bool
recover_nodes(Recovery *recovery, const Table *table, LoadError *err)
{
	Connection *leader = recovery->leader;
	ShardMap map = {0};
	bool ok;

	recovery->is_hidden =
		table->is_distributed && !guard_check_coordinator(leader, err);
	ok = !recovery->is_hidden &&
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
		recovery->is_hidden = node == NULL;
		ok = node != NULL && leftovers_find(recovery, node, &found, err) &&
			 leftovers_settle(recovery, node, &found, err);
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
recover_servers(Recovery *recovery, const Table *table, bool on_nodes,
				LoadError *err)
{
	Leftovers found = {0};
	bool ok = leftovers_find(recovery, recovery->leader, &found, err) &&
			  (!on_nodes || recover_nodes(recovery, table, err)) &&
			  leftovers_settle(recovery, recovery->leader, &found, err);

	vector_free(&found);
	if (ok && recovery->is_stuck)
		*err = recovery->why_stuck;
	return ok && !recovery->is_stuck;
}

/*
 * Recover the loads of any table in this one's partition tree.  Unless
 * "is_thorough", the nodes of a coordinator without the extension are taken to
 * have had none.
 */
static bool
recover(Recovery *recovery, const Table *table, bool is_thorough,
		LoadError *err)
{
	char root[16];
	PGresult *family;
	bool has_nodes;
	bool ok;

	/* The usual table needs no query to find its family. */
	if (table->kind != 'p' && table->root == table->oid && !table->is_sharded)
	{
		snprintf(root, sizeof(root), "{%u}", table->root);
		recovery->tables = root;
		ok = recover_servers(recovery, table, false, err);
		recovery->tables = NULL;
		return ok;
	}
	snprintf(root, sizeof(root), "%u", table->root);
	family = connection_query(recovery->leader, family_sql, 1,
							  &TEXT_PARAM(root), err);
	if (family == NULL)
		return false;
	recovery->tables = PQgetvalue(family, 0, FAMILY_TABLES);
	has_nodes = table->is_distributed ||
				*PQgetvalue(family, 0, FAMILY_HAS_FOREIGN) == 't';
	is_thorough |= *PQgetvalue(family, 0, FAMILY_HAS_EXTENSION) == 't';
	ok = recover_servers(recovery, table, has_nodes && is_thorough, err);
	recovery->tables = NULL;
	PQclear(family);
	return ok;
}

bool
recovery_run(Connection *leader, const Table *table, Recovery *recovery,
			 LoadError *err)
{
	recovery->leader = leader;
	recovery->deadline = clock_now() + PATIENCE_SECONDS;
	if (recover(recovery, table, true, err))
		return true;
	err->outcome = OUTCOME_UNKNOWN;
	if (err->hint[0] == '\0')
		error_hint(
			err,
			"Run this again once that is mended, as the role that ran the load.");
	return false;
}

/*
 * A server that cannot be searched is not worth a warning: it may never have
 * been reached by a load either.
 */
void
recovery_before_load(Run *run, const Table *table)
{
	double timeout = run->options->lock_timeout_ms / 1000.0;
	double patience =
		timeout >= 0 && timeout < PATIENCE_SECONDS ? timeout : PATIENCE_SECONDS;
	Recovery recovery = {.leader = run->leader,
						 .deadline = clock_now() + patience,
						 .only_counts = run->options->dry_run};
	Buffer text = {0};
	LoadError err;
	bool ok = recover(&recovery, table, false, &err);

	if (recovery.ncommitted + recovery.nrolled_back > 0)
	{
		if (recovery.only_counts)
			buffer_printf(
				&text,
				"an earlier load of %s has left prepared transactions, which keep their locks until --recover is run",
				table->name);
		else
			recovery_describe(&recovery, table, &text);
		progress_notice(true, text.data);
	}
	if (!ok && !recovery.is_hidden)
	{
		text.len = 0;
		buffer_printf(
			&text,
			"another load could not be settled, which --recover explains: %s",
			err.message);
		progress_notice(true, text.data);
	}
	buffer_free(&text);
}

/* Append the words for what became of so many prepared transactions, if any. */
static void
describe_count(const Table *table, const char *fate, int count,
			   const char *settling, Buffer *out)
{
	if (count > 0)
		buffer_printf(
			out,
			"%san earlier load of %s %s, so %d prepared transaction%s now %s",
			out->len > 0 ? "; " : "", table->name, fate, count,
			count == 1 ? " is" : "s are", settling);
}

void
recovery_describe(const Recovery *recovery, const Table *table, Buffer *out)
{
	describe_count(table, "was committed", recovery->ncommitted,
				   "committed too", out);
	describe_count(table, "has failed", recovery->nrolled_back, "rolled back",
				   out);
	if (out->len == 0)
		buffer_printf(out, "no load of %s has left a prepared transaction",
					  table->name);
}
