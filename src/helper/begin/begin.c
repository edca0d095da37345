/*
 * begin.c
 *	  Lock a table, and choose the way in which its rows are stored.
 *
 * With new storage, the table gets fresh files that no other transaction can
 * see, and pages are written straight to them.  An append adds pages to the
 * files that it has, through shared buffers.  Or the leader inserts the rows,
 * with the server's heap code.  A "leaf" is a plain table that takes rows; the
 * "targets" are the leaves and their TOAST tables.
 *
 * On a sharded table's coordinator, a load has few leaves or none.  On a server
 * with several of its shards, one load takes them all, as siblings.
 */
#include "postgres.h"

#include "helper/begin/begin.h"

#include "access/relation.h"
#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "helper/begin/allowance.h"
#include "helper/begin/briefing.h"
#include "helper/begin/claim.h"
#include "helper/begin/newstorage.h"
#include "helper/btree/tree.h"
#include "helper/core/load.h"
#include "helper/core/locks.h"
#include "helper/rules/generated.h"
#include "helper/rules/privileges.h"
#include "helper/rules/rerouted.h"
#include "helper/rules/unpaged.h"

/* List the leaves among relids, and lock and list their TOAST tables. */
static void
find_targets(Load *load, List *relids, LOCKMODE lockmode)
{
	ListCell *cell;

	load->targets = MemoryContextAllocZero(
		TopTransactionContext, sizeof(LoadTarget) * 2 * list_length(relids));
	foreach (cell, relids)
		if (get_rel_relkind(lfirst_oid(cell)) == RELKIND_RELATION &&
			!load->is_distributed)
			load->targets[load->nleaves++].relid = lfirst_oid(cell);

	load->ntargets = load->nleaves;
	for (int i = 0; i < load->nleaves; i++)
	{
		LoadTarget *leaf = &load->targets[i];
		Relation rel = table_open(leaf->relid, NoLock);
		Oid toast = rel->rd_rel->reltoastrelid;

		load->has_unlogged |=
			rel->rd_rel->relpersistence == RELPERSISTENCE_UNLOGGED;
		leaf->leaf = i;
		leaf->toast_target = OidIsValid(toast) ? load->ntargets++ : -1;
		if (OidIsValid(toast))
		{
			LockRelationOid(toast, lockmode);
			load->targets[leaf->toast_target] =
				(LoadTarget){.relid = toast, .leaf = i, .toast_target = -1};
		}
		table_close(rel, NoLock);
	}
}

/*
 * Return the load's WAL mode, which is the costliest of any leaf.
 *
 * A --wal=off that would change nothing is dropped.  Any other is refused in
 * an append, or if something is seen to depend on the WAL.
 */
static WalMode
settle_wal_mode(Load *load)
{
	bool logged = false;

	for (int i = 0; i < load->nleaves; i++)
		logged |= get_rel_persistence(load->targets[i].relid) ==
				  RELPERSISTENCE_PERMANENT;

	if (!logged || (load->new_storage && !XLogIsNeeded()))
	{
		load->wal_off = false;
		return logged ? WAL_SYNCED : WAL_NONE;
	}
	if (!load->wal_off)
		return WAL_PAGE_IMAGES;

	if (!load->new_storage)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot append with --wal=off"),
				errdetail("Table \"%s\" keeps its storage, since %s.",
						  get_rel_name(load->relid), load->why),
				errhint("Leave out --wal=off."));
	policy_check_wal_unused();
	ereport(
		WARNING,
		errmsg("with --wal=off, older backups and stopped standbys will not "
			   "get these rows, and must be taken again"));
	return WAL_SYNCED;
}

/* List a table with all its partitions, and lock those. */
static List *
list_with_partitions(Oid relid, LOCKMODE lockmode)
{
	return get_rel_relkind(relid) == RELKIND_PARTITIONED_TABLE
			   ? find_all_inheritors(relid, lockmode, NULL)
			   : list_make1_oid(relid);
}

/* A table and its partitions, locked and judged. */
typedef struct LockedTable
{
	Oid relid;
	List *named;  /* the OIDs of it and its siblings */
	List *relids; /* of those and their partitions, sorted */
	bool is_distributed;
	int natts;
	Node **defaults; /* planned, by attnum - 1 */
	Obstacle *obstacle;
	Obstacle *decoded;	/* why logical decoding may need the rows, or NULL */
	Obstacle *vacuumed; /* why VACUUM must not meet appended pages, or NULL */
} LockedTable;

/* Look for what would keep any of a table's leaves from taking pages. */
static void
find_unpaged(LockedTable *table, bool skip_logical_decoding)
{
	ListCell *cell;

	foreach (cell, table->relids)
	{
		Relation rel = relation_open(lfirst_oid(cell), NoLock);

		if (table->decoded == NULL)
			table->decoded = unpaged_for_decoding(rel, skip_logical_decoding);
		if (table->vacuumed == NULL)
			table->vacuumed = unpaged_beside_vacuum(rel);
		relation_close(rel, NoLock);
	}
}

/* Does the load lock each partition only at its first rows?  See claim.c. */
static bool
may_claim_later(const LoadRequest *request)
{
	return !request->forwards && request->sibling_names == NIL;
}

/*
 * Return the lock in which to take a table's partitions for now, given its own.
 */
static LOCKMODE
partition_lock(const LoadRequest *request, LOCKMODE lockmode)
{
	return lockmode == RowExclusiveLock && may_claim_later(request)
			   ? AccessShareLock
			   : lockmode;
}

/* Lock the request's siblings, with their partitions, and add them all. */
static void
add_siblings(LockedTable *table, const LoadRequest *request, LOCKMODE lockmode)
{
	ListCell *cell;

	foreach (cell, request->sibling_names)
	{
		Relation rel = privileges_open_table(lfirst(cell), request->given,
											 request->truncate, lockmode);

		table->named = lappend_oid(table->named, RelationGetRelid(rel));
		table->relids = list_concat_unique_oid(
			table->relids,
			list_with_partitions(RelationGetRelid(rel), lockmode));
		relation_close(rel, NoLock);
	}
}

/*
 * Lock the requested table and its partitions, and look for obstacles to a
 * direct load.  The locks are kept even if there are some.
 */
static LockedTable
lock_and_judge(const LoadRequest *request, LOCKMODE lockmode)
{
	Relation root;
	LockedTable table = {0};

	if (!request->dry_run)
		PreventCommandIfReadOnly("pg_bulkfill");
	root = privileges_open_table(request->table_name, request->given,
								 request->truncate, lockmode);
	table.relid = RelationGetRelid(root);
	table.named = list_make1_oid(table.relid);
	table.is_distributed = request->forwards && rerouted_by_citus(root);
	if (root->rd_rel->relkind == RELKIND_PARTITIONED_TABLE &&
		lockmode == RowExclusiveLock && request->may_use_copy &&
		may_claim_later(request))
		table.relids = claim_borrow_partitions(table.relid);
	else
		table.relids = list_with_partitions(table.relid,
											partition_lock(request, lockmode));
	if (table.relids == NIL)
	{
		table.obstacle = obstacle_make(
			root, "has a partition that another session has locked",
			"Give --method=direct, to wait for it.");
		relation_close(root, NoLock);
		return table;
	}
	add_siblings(&table, request, lockmode);
	list_sort(table.relids, list_oid_cmp);
	table.natts = RelationGetNumberOfAttributes(root);
	table.defaults = palloc0(table.natts * sizeof(Node *));
	table.obstacle = eligible_find_obstacle(
		&(Candidate){.root = root,
					 .named = table.named,
					 .relids = table.relids,
					 .defaulted = request->defaulted,
					 .truncate = request->truncate,
					 .can_generate = request->nworkers > 0,
					 .forwards = request->forwards,
					 .is_distributed = table.is_distributed},
		table.defaults);
	relation_close(root, NoLock);

	/* Only inserted rows are decoded, and not every load can insert them. */
	find_unpaged(&table, request->skip_logical_decoding);
	if (!request->can_share || request->wal_off)
		table.obstacle = obstacle_join(table.obstacle, table.decoded);
	return table;
}

Obstacle *
begin_assess(const LoadRequest *request)
{
	Oid relid = privileges_find_table(request->table_name, request->given,
									  request->truncate, NoLock);

	/*
	 * A session that keeps COPY's own lock from us may be changing the table.
	 * To wait for it here would give up the load's place in the queue, as this
	 * lock is released before begin_load asks for its own.
	 */
	if (!locks_try_all(list_with_partitions(relid, NoLock),
					   request->dry_run ? AccessShareLock : RowExclusiveLock))
		return NULL;
	return lock_and_judge(request, AccessShareLock).obstacle;
}

/*
 * Make a load that has no targets yet, in memory that lasts as long as the
 * transaction.
 */
static Load *
create_load(const LoadRequest *request, const LockedTable *table)
{
	MemoryContext old = MemoryContextSwitchTo(TopTransactionContext);
	Load *load = palloc0(sizeof(Load));
	ListCell *cell;

	load->relid = table->relid;
	load->dry_run = request->dry_run;
	load->wal_off = request->wal_off;
	load->skip_logical_decoding = request->skip_logical_decoding;
	load->nworkers = request->nworkers;
	load->drawers = palloc0(table->natts * sizeof(Drawer));
	load->label = pstrdup(request->label);
	load->defaulted = bms_copy(request->defaulted);
	load->defaults = palloc(table->natts * sizeof(Node *));
	for (int i = 0; i < table->natts; i++)
		load->defaults[i] = copyObjectImpl(table->defaults[i]);

	load->forwards = request->forwards;
	load->is_distributed = table->is_distributed;
	if (request->sibling_names != NIL)
		load->siblings = list_copy(table->named);
	foreach (cell, table->relids)
		if (get_rel_relkind(lfirst_oid(cell)) == RELKIND_FOREIGN_TABLE &&
			!load->is_distributed)
			load->foreign = lappend_oid(load->foreign, lfirst_oid(cell));
	MemoryContextSwitchTo(old);
	return load;
}

/* Return the lock that a load takes on its table, and keeps. */
static LOCKMODE
choose_lock(const LoadRequest *request)
{
	if (request->truncate && request->locking == LOCKING_SHARED)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot truncate a table under a shared lock"));
	if (request->dry_run)
		return AccessShareLock;
	if (request->truncate)
		return AccessExclusiveLock;
	return request->locking == LOCKING_EXCLUSIVE ? ShareRowExclusiveLock
												 : RowExclusiveLock;
}

/*
 * Choose among new storage, appended pages and inserted rows.  Returns the
 * reason, for the user.
 */
static const char *
choose_way(Load *load, const LockedTable *table, const LoadRequest *request)
{
	const char *why = NULL;
	const char *why_inserted = NULL;

	if (load->forwards && load->nleaves == 0)
	{
		load->insert_pages = INSERT_ALL;
		return "its rows are stored on other servers";
	}

	/*
	 * Inserted rows gain too little from new storage to keep others out for it.
	 */
	if (table->decoded == NULL || request->truncate ||
		request->locking == LOCKING_EXCLUSIVE)
		why = newstorage_consider(load, table->relids, request);
	load->contested =
		!load->new_storage && request->locking != LOCKING_EXCLUSIVE;

	if (table->decoded != NULL || (load->contested && table->vacuumed != NULL))
	{
		load->insert_pages = INSERT_ALL;
		return (table->decoded != NULL ? table->decoded : table->vacuumed)
			->reason;
	}

	/* An append goes through shared buffers, which a temporary table lacks. */
	if (!load->new_storage &&
		get_rel_persistence(load->relid) == RELPERSISTENCE_TEMP)
	{
		load->insert_pages = INSERT_ALL;
		return "it is temporary";
	}

	/* A user who skips decoding is not to find some of the rows decoded. */
	if (load->contested &&
		!(request->skip_logical_decoding && XLogLogicalInfoActive()))
		why_inserted = allowance_settle(load, request->expected_kb);
	return why_inserted != NULL ? why_inserted : why;
}

/*
 * Have a load lock its partitions later, and list those that it must let go of.
 */
static void
put_off_claims(Load *load, const List *relids)
{
	MemoryContext old = MemoryContextSwitchTo(TopTransactionContext);
	ListCell *cell;

	load->claims_later = true;
	load->borrowed = list_delete_oid(list_copy(relids), load->relid);
	foreach (cell, load->borrowed)
		if (get_rel_relkind(lfirst_oid(cell)) == RELKIND_PARTITIONED_TABLE)
			load->middle_levels =
				lappend_oid(load->middle_levels, lfirst_oid(cell));
	for (int i = load->nleaves; i < load->ntargets; i++)
		load->borrowed = lappend_oid(load->borrowed, load->targets[i].relid);
	for (int i = 0; i < load->nleaves; i++)
	{
		Relation rel = table_open(load->targets[i].relid, NoLock);

		load->targets[i].generation = generated_describe(rel);
		table_close(rel, NoLock);
	}
	MemoryContextSwitchTo(old);
}

/* Settle what work the writers take over, and open the load to them. */
static void
open_to_writers(Load *load, const LoadRequest *request)
{
	StringInfoData annexes[NUM_ANNEXES] = {0};
	bool delegates = load->nworkers > 0 && !load->dry_run;

	if (delegates)
		annexes[ANNEX_BRIEFING] = briefing_write(load, request->given);
	if (delegates && load->new_storage && load->insert_pages == 0)
		annexes[ANNEX_FOREST] = tree_describe_all(load, load->nworkers);
	load->has_forest = annexes[ANNEX_FOREST].len > 0;
	load_open(load, annexes);
	if (load->has_forest)
		tree_plant_all(tree_get_forest(load_get_shared(load)));
}

Obstacle *
begin_load(const LoadRequest *request)
{
	LOCKMODE lockmode = choose_lock(request);
	LockedTable table;
	bool partitioned;
	Load *load;

	load_check_can_begin();
	table = lock_and_judge(request, lockmode);
	if (table.obstacle != NULL)
		return table.obstacle;

	if (request->wal_compression[0] != '\0')
		(void) set_config_option("wal_compression", request->wal_compression,
								 PGC_SUSET, PGC_S_SESSION, GUC_ACTION_LOCAL,
								 true, 0, false);
	load = create_load(request, &table);
	partitioned = get_rel_relkind(load->relid) == RELKIND_PARTITIONED_TABLE;
	find_targets(load, table.relids,
				 partitioned ? partition_lock(request, lockmode) : lockmode);
	load_watch(load);
	load->why = MemoryContextStrdup(TopTransactionContext,
									choose_way(load, &table, request));
	if (partitioned && load->contested && !load->dry_run &&
		may_claim_later(request))
		put_off_claims(load, table.relids);
	load->frozen = load->new_storage && request->freeze &&
				   load->insert_pages != INSERT_ALL;
	load->wal_mode = settle_wal_mode(load);
	open_to_writers(load, request);
	return NULL;
}
