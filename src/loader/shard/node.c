/*
 * node.c
 *	  One server's part in a sharded load: a direct load of all its shards.
 *
 * The catalog's address is meant for the coordinator.  From here, "localhost"
 * or a private name may well lead to another server with the same tables, so a
 * node must first prove to be the one that the coordinator reaches.
 */
#include "loader/shard/node.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "loader/direct/direct.h"
#include "loader/run/transaction.h"
#include "loader/server/interrupt.h"
#include "loader/shard/standoff.h"

#define LOCK_NOT_AVAILABLE "55P03"

/* clang-format off */

/* Without these, Citus hides its shards and keeps TRUNCATE from them. */
static const char reveal_shards_sql[] =
	"SET citus.override_table_visibility = off; "
	"SET citus.show_shards_for_app_name_prefixes = '*'; "
	"SET citus.enable_manual_changes_to_shards = on";

/* This gives the same text only on one running server. */
#define IDENTITY_SQL \
	"SELECT pg_catalog.concat((pg_catalog.pg_control_system()).system_identifier, ' ', " \
	"EXTRACT(epoch FROM pg_catalog.pg_postmaster_start_time()))"

/* The settings of postgres_fdw's sessions, which a constraint may depend on. */
static const char fdw_settings_sql[] =
	"SET LOCAL search_path = pg_catalog; SET LOCAL TimeZone = UTC; SET LOCAL DateStyle = ISO; "
	"SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3";

/*
 * This gives the statements for those of Citus's, which are the node's
 * defaults.
 */
#define CITUS_SETTINGS_SQL \
	"SELECT pg_catalog.format('SET LOCAL TimeZone = %L; SET LOCAL DateStyle = %L', " \
	"pg_catalog.current_setting('TimeZone'), pg_catalog.current_setting('DateStyle'))"

/*
 * Have the tables $1, or their partitions, any pages, or an index with
 * expressions?  And is there anything for which the coordinator's INSERT, or
 * with $2 its TRUNCATE, would do other than we do?
 */
static const char facts_sql[] =
	"WITH named AS (SELECT pg_catalog.unnest($1::pg_catalog.regclass[])::pg_catalog.oid AS relid), "
	"tree AS (TABLE named UNION SELECT t.relid FROM named, pg_catalog.pg_partition_tree(named.relid) t) "
	"SELECT EXISTS (SELECT FROM tree WHERE pg_catalog.pg_relation_size(relid) OPERATOR(pg_catalog.>) 0), "
	"  EXISTS (SELECT FROM tree JOIN pg_catalog.pg_index ON indrelid" EQ "relid "
	"    WHERE indexprs IS NOT NULL OR indpred IS NOT NULL), "
	"  (SELECT pg_catalog.format('%s has %s', relid::pg_catalog.regclass, what) FROM named, LATERAL ("
	"    SELECT 'a rule for INSERT' FROM pg_catalog.pg_rewrite "
	"    WHERE ev_class" EQ "relid AND ev_type" EQ "'3' "
	"    UNION ALL SELECT 'a column that is always an identity' FROM pg_catalog.pg_attribute "
	"    WHERE attrelid" EQ "relid AND attidentity" EQ "'a' "
	"    UNION ALL SELECT 'children that TRUNCATE would empty too' FROM pg_catalog.pg_inherits "
	"    WHERE $2 AND inhparent" EQ "relid AND NOT inhrelid" EQ "ANY (TABLE tree)) o (what) LIMIT 1)";
/* clang-format on */

enum
{
	FACT_HAS_ROWS,
	FACT_HAS_INDEX_EXPRESSIONS,
	FACT_OBSTACLE
};

Connection *
node_connect(const Connection *leader, const Placement *placement,
			 LoadError *err)
{
	return placement->is_on_coordinator
			   ? connection_clone(leader, err)
			   : connection_open_elsewhere(leader, placement->address, err);
}

/* Put the node's name before an error's message, and return the verdict. */
static Verdict
blame(const Node *node, Verdict verdict, LoadError *err)
{
	char message[ERROR_TEXT_BYTES];

	if (verdict == METHOD_SERVES)
		return verdict;
	memcpy(message, err->message, sizeof(message));
	snprintf(err->message, sizeof(err->message), "on %.200s, %.800s",
			 node->title.data, message);
	return verdict;
}

/*
 * Judge an error that came before the load began.  The coordinator has other
 * ways to the node, so it is only a reason for COPY, unless the user is giving
 * up.
 */
static Verdict
decline_for_error(const Node *node, LoadError *err)
{
	LoadError ignored;

	return blame(node,
				 !interrupt_check(&ignored) ||
						 strcmp(err->sqlstate, LOCK_NOT_AVAILABLE) == 0 ||
						 strcmp(err->sqlstate, SQLSTATE_CANCELED) == 0
					 ? METHOD_FAILS
					 : METHOD_DECLINES,
				 err);
}

/* Have Citus run a query on the node, and append its one value. */
static bool
ask_by_citus(const Node *node, Connection *side, const char *sql, Buffer *out,
			 LoadError *err)
{
	Address address = node->placements->address;
	PGresult *seen = connection_query(
		side,
		"SELECT success, result FROM pg_catalog.master_run_on_worker(ARRAY[$1::pg_catalog.text], "
		"ARRAY[$2::pg_catalog.int4], ARRAY[$3::pg_catalog.text], false)",
		3,
		(Param[]){TEXT_PARAM(address.host), TEXT_PARAM(address.port),
				  TEXT_PARAM(sql)},
		err);
	bool ok = seen != NULL && (*PQgetvalue(seen, 0, 0) == 't' ||
							   error_set(err, "%s", PQgetvalue(seen, 0, 1)));

	if (ok)
		buffer_printf(out, "%s", PQgetvalue(seen, 0, 1));
	PQclear(seen);
	return ok;
}

/* Have Citus ask the node who it is, and compare that with what it tells us. */
static bool
prove_by_citus(Node *node, Connection *side, bool *is_proven, LoadError *err)
{
	Buffer identity = {0};
	bool ok =
		ask_by_citus(node, side, IDENTITY_SQL, &identity, err) &&
		connection_ask(node->run.leader, "SELECT (" IDENTITY_SQL ")" EQ "$1",
					   identity.data, is_proven, err) &&
		ask_by_citus(node, side, CITUS_SETTINGS_SQL, &node->settings, err);

	buffer_free(&identity);
	return ok;
}

/*
 * Have postgres_fdw connect under a name that is new, and look for that there.
 * The scan is never run, so only a remote estimate could wait for the shard's
 * lock; and our lock_timeout does not reach there.
 */
static bool
prove_by_fdw(Node *node, Connection *side, bool *is_proven, LoadError *err)
{
	char name[64];

	buffer_printf(&node->settings, "%s", fdw_settings_sql);
	snprintf(name, sizeof(name), APPLICATION_NAME " probe %d %d %.6f",
			 connection_pid(side), node->placements->node, clock_now());
	return connection_executef(
			   side, err,
			   "SET LOCAL postgres_fdw.application_name = '%s'; "
			   "SELECT pg_catalog.set_config('statement_timeout', "
			   "pg_catalog.current_setting('lock_timeout'), true); "
			   "SELECT FROM (SELECT FROM %s OFFSET 0) unread LIMIT 0",
			   name, node->placements->foreign_name) &&
		   connection_ask(
			   node->run.leader,
			   "SELECT true FROM pg_catalog.pg_stat_activity WHERE application_name" EQ
			   "$1 "
			   "AND datname" EQ "pg_catalog.current_database()",
			   name, is_proven, err);
}

/* Fail unless we have reached the server that the coordinator does. */
static bool
check_identity(Node *node, const TableLoad *whole, Connection *side,
			   LoadError *err)
{
	bool is_proven = false;
	bool ok;

	if (node->placements->is_on_coordinator)
		return true;
	ok = transaction_begin_on(whole->run->transaction, side, err) &&
		 (whole->table->is_distributed ? prove_by_citus : prove_by_fdw)(
			 node, side, &is_proven, err);
	connection_roll_back(side);
	return ok &&
		   (is_proven ||
			error_set(
				err,
				"the client finds another database than the coordinator does"));
}

/*
 * Fail unless the node can have a prepared transaction, and pages of our text.
 */
static bool
check_settings(const Node *node, const Connection *coordinator, Claims *claims,
			   LoadError *err)
{
	Connection *leader = node->run.leader;

	if (connection_is_pooled(leader))
		return error_set(err, "a pooler is in between");
	if (strcmp(PQparameterStatus(connection_handle(leader), "server_encoding"),
			   PQparameterStatus(connection_handle(coordinator),
								 "server_encoding")) != 0)
		return error_set(
			err, "the database has another encoding than the coordinator's");
	return room_claim(claims, leader, err);
}

/*
 * Add the want of an extension to what else is wrong with a node, if anything.
 */
static bool
check_extension(Node *node, bool ok, LoadError *err)
{
	Extension *extension = &node->run.extension;

	if (!extension_find(node->run.leader, extension, err))
		return false;
	if (extension->protocol == 0 && ok)
		*err = extension->obstacle;
	else if (extension->protocol == 0)
		error_join(err, &extension->obstacle);
	return ok && extension->protocol > 0;
}

/* Write the node's address, as far as the catalog has it. */
static void
write_title(Node *node)
{
	Address address = node->placements->address;

	buffer_printf(&node->title, "server %s",
				  address.host != NULL		 ? address.host
				  : address.hostaddr != NULL ? address.hostaddr
											 : "localhost");
	if (address.port != NULL)
		buffer_printf(&node->title, ":%s", address.port);
}

Verdict
node_reach(Node *node, const TableLoad *whole, Connection *side,
		   const Placement *placements, int nplacements, Claims *claims,
		   LoadError *err)
{
	const Run *run = whole->run;

	node->placements = placements;
	node->nplacements = nplacements;
	write_title(node);
	node->run = (Run){.options = run->options,
					  .input_options = run->input_options,
					  .leader = node_connect(run->leader, placements, err)};
	if (node->run.leader == NULL)
	{
		error_set(err, "the client cannot connect: %s", err->message);
		return decline_for_error(node, err);
	}
	node->run.transaction =
		transaction_create(node->run.leader, run->options->lock_timeout_ms);
	return check_identity(node, whole, side, err) &&
				   (!whole->table->is_distributed ||
					connection_execute(node->run.leader, reveal_shards_sql,
									   err)) &&
				   check_extension(
					   node, check_settings(node, run->leader, claims, err),
					   err)
			   ? METHOD_SERVES
			   : decline_for_error(node, err);
}

/* Make the load of the node's shards.  It has as many workers as the whole. */
static bool
make_load(Node *node, const TableLoad *whole, int nnodes, LoadError *err)
{
	Table *first = table_create(node->run.leader, node->placements->name, err);

	node->names = memory_alloc(node->nplacements, sizeof(char *));
	for (int i = 0; i < node->nplacements; i++)
		node->names[i] = node->placements[i].name;
	node->load = (TableLoad){.run = &node->run,
							 .target = first,
							 .table = first,
							 .options = whole->options,
							 .reader = whole->reader,
							 .role = {.node = node->title.data,
									  .nnodes = nnodes,
									  .nsiblings = node->nplacements - 1,
									  .siblings = node->names + 1}};
	node->load.options.max_workers = node->load.options.ncpus =
		workers_count(whole);
	return first != NULL;
}

/* Run facts_sql, and fail if it finds an obstacle. */
static bool
read_facts(Node *node, LoadError *err)
{
	Buffer names = {0};
	PGresult *facts;
	bool ok;

	for (int i = 0; i < node->nplacements; i++)
		param_add_element(&names, node->names[i]);
	facts = connection_query(node->run.leader, facts_sql, 2,
							 (Param[]){TEXT_PARAM(names.data),
									   BOOL_PARAM(node->load.options.truncate)},
							 err);
	buffer_free(&names);
	if (facts == NULL)
		return false;
	node->has_rows = *PQgetvalue(facts, 0, FACT_HAS_ROWS) == 't';
	node->load.role.has_index_expressions =
		*PQgetvalue(facts, 0, FACT_HAS_INDEX_EXPRESSIONS) == 't';
	ok = PQgetisnull(facts, 0, FACT_OBSTACLE) ||
		 error_set(err, "%s", PQgetvalue(facts, 0, FACT_OBSTACLE));
	PQclear(facts);
	return ok;
}

Verdict
node_assess(Node *node, const TableLoad *whole, const Method *method,
			int nnodes, LoadError *err)
{
	Connection *leader = node->run.leader;
	const char *foreign =
		whole->table->is_distributed ? NULL : node->placements->id;
	Verdict verdict;

	if (!make_load(node, whole, nnodes, err))
		return decline_for_error(node, err);
	verdict = translation_make(&node->translation,
							   (Side){whole->run->leader, whole->table},
							   foreign, (Side){leader, node->load.table}, err);
	if (verdict != METHOD_SERVES)
		return blame(node, verdict, err);
	node->load.method = method;
	return method->assess(&node->load, err) == METHOD_SERVES &&
				   transaction_begin(node->run.transaction, err) &&
				   (node->settings.len == 0 ||
					connection_execute(leader, node->settings.data, err)) &&
				   standoff_sign(leader, whole->run->leader, err) &&
				   read_facts(node, err)
			   ? METHOD_SERVES
			   : decline_for_error(node, err);
}

Verdict
node_prepare(Node *node, bool shares, LoadError *err)
{
	TableLoad *load = &node->load;
	Verdict verdict;

	if (shares)
		load->options.locking = LOCKING_SHARED;
	verdict = load->method->prepare(load, err);
	if (verdict == METHOD_SERVES && load->role.nsiblings > 0 &&
		direct_get_plan(load)->routes == NULL)
	{
		error_set(
			err,
			"the shards are partitioned in a way that only the server can follow");
		verdict = METHOD_DECLINES;
	}
	return blame(node, verdict, err);
}

void
node_hand_over(Node *node, TableLoad *whole)
{
	for (int i = 0; i < node->nplacements; i++)
	{
		Buffer from = {0};

		buffer_printf(&from, "(SELECT %s FROM %s) shard",
					  node->translation.select_list.data, node->names[i]);
		vector_push(&whole->holdings, (Holding){node->run.leader, from.data,
												node->placements[i].copy});
	}
	transaction_add_branch(whole->run->transaction, node->run.leader);
	node->run.leader = NULL;
}

void
node_release(Node *node)
{
	if (node->load.method != NULL)
		node->load.method->release(&node->load);
	if (node->run.leader != NULL)
		transaction_end(node->run.transaction);
	connection_close(node->run.leader);
	transaction_free(node->run.transaction);
	table_free(node->load.table);
	translation_free(&node->translation);
	buffer_free(&node->title);
	buffer_free(&node->settings);
	free((void *) node->names);
}
