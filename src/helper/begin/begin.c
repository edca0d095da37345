/*
 * begin.c
 *	  Lock a table, and choose between new storage and append.
 *
 * With new storage, the table gets fresh files that no other transaction can
 * see, and pages are written straight to them.  An append adds pages to the
 * files that it has, through shared buffers.  A "leaf" is a plain table that
 * takes rows; the "targets" are the leaves and their TOAST tables.
 */
#include "postgres.h"

#include "helper/begin/begin.h"

#include "access/relation.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "commands/tablecmds.h"
#include "nodes/makefuncs.h"
#include "storage/bufmgr.h"
#include "tcop/utility.h"
#include "utils/lsyscache.h"

#include "helper/core/load.h"
#include "helper/core/locks.h"
#include "helper/rules/privileges.h"

/* List the leaves among relids, and lock and list their TOAST tables. */
static void
find_targets(Load *load, List *relids, LOCKMODE lockmode)
{
	ListCell *cell;

	load->targets = MemoryContextAllocZero(
		TopTransactionContext, sizeof(LoadTarget) * 2 * list_length(relids));
	foreach (cell, relids)
		if (get_rel_relkind(lfirst_oid(cell)) == RELKIND_RELATION)
			load->targets[load->nleaves++].relid = lfirst_oid(cell);

	load->ntargets = load->nleaves;
	for (int i = 0; i < load->ntargets; i++)
	{
		LoadTarget *target = &load->targets[i];
		Relation rel = table_open(target->relid, lockmode);

		target->first_block = RelationGetNumberOfBlocks(rel);
		target->toast_target = -1;
		if (OidIsValid(rel->rd_rel->reltoastrelid))
		{
			target->toast_target = load->ntargets++;
			load->targets[target->toast_target].relid =
				rel->rd_rel->reltoastrelid;
		}
		table_close(rel, NoLock);
	}
}

/* Is every target without pages?  A table with only dead rows is not empty. */
static bool
is_empty(const Load *load)
{
	for (int i = 0; i < load->ntargets; i++)
		if (load->targets[i].first_block > 0)
			return false;
	return true;
}

/*
 * Try to take ACCESS EXCLUSIVE, which replacing storage needs, on the table,
 * its partitions and their TOAST tables.  This does not wait: if another
 * session is using any of them, the load can append instead.
 */
static bool
try_to_exclude_readers(const Load *load, List *relids)
{
	List *wanted = list_copy(relids);

	for (int i = load->nleaves; i < load->ntargets; i++)
		wanted = lappend_oid(wanted, load->targets[i].relid);
	return locks_try_all(wanted, AccessExclusiveLock);
}

/*
 * Give every target new files in place of its empty ones.  The indexes are
 * empty too, so they stay right until they are rebuilt.
 */
static void
replace_empty_storage(const Load *load)
{
	for (int i = 0; i < load->ntargets; i++)
	{
		Relation rel = table_open(load->targets[i].relid, NoLock);

		CheckTableNotInUse(rel, "pg_bulkfill");
		RelationSetNewRelfilenumber(rel, rel->rd_rel->relpersistence);
		table_close(rel, NoLock);
	}
}

/*
 * Run TRUNCATE on the table, which gives it new storage.  This takes in its
 * partitions, but not the children of plain inheritance.
 */
static void
truncate_table(Oid relid)
{
	TruncateStmt *statement = makeNode(TruncateStmt);
	RangeVar *name = makeRangeVar(get_namespace_name(get_rel_namespace(relid)),
								  get_rel_name(relid), -1);

	name->inh = get_rel_relkind(relid) == RELKIND_PARTITIONED_TABLE;
	statement->relations = list_make1(name);
	statement->behavior = DROP_RESTRICT;
	ExecuteTruncate(statement);
}

/*
 * Could new storage deadlock with a session that deletes a referenced row?
 *
 * Unfrozen rows of a partition must lock the rows that they refer to (see
 * fkeys.c).  A deleter of one would meanwhile wait for our new storage, and
 * the two would deadlock; an append lets it pass, as COPY does.
 */
static bool
would_deadlock_with_deleters(const Load *load, bool freeze)
{
	bool has_keys = false;

	if (freeze || load->wal_off || !get_rel_relispartition(load->relid))
		return false;
	for (int i = 0; !has_keys && i < load->nleaves; i++)
	{
		Relation rel = table_open(load->targets[i].relid, NoLock);

		has_keys = RelationGetFKeyList(rel) != NIL;
		table_close(rel, NoLock);
	}
	return has_keys;
}

/*
 * Give the load new storage if it truncates, or if the table is empty and
 * nobody is using it; otherwise it appends.  A dry run only predicts the
 * choice, without trying for the locks.
 */
static void
choose_storage(Load *load, List *relids, bool truncate, bool freeze)
{
	bool replaceable =
		is_empty(load) && !would_deadlock_with_deleters(load, freeze);

	if (load->dry_run)
		load->new_storage = truncate || replaceable;
	else if (truncate)
	{
		truncate_table(load->relid);
		load->new_storage = true;
		for (int i = 0; i < load->ntargets; i++)
			load->targets[i].first_block = 0;
	}
	else if (replaceable && try_to_exclude_readers(load, relids))
	{
		replace_empty_storage(load);
		load->new_storage = true;
	}
	CommandCounterIncrement();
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
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot append with --wal=off"),
			errdetail("Table \"%s\" has pages, or another session is using it.",
					  get_rel_name(load->relid)),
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
	List *relids; /* of it and its partitions, sorted */
	int natts;
	Node **defaults; /* planned, by attnum - 1 */
	Obstacle *obstacle;
} LockedTable;

/*
 * Lock the requested table and its partitions, and look for an obstacle to a
 * direct load.  The locks are kept even if there is one.
 */
static LockedTable
lock_and_judge(const LoadRequest *request, LOCKMODE lockmode)
{
	Relation root;
	LockedTable table;

	if (!request->dry_run)
		PreventCommandIfReadOnly("pg_bulkfill");
	root = privileges_open_table(request->table_name, request->given,
								 request->truncate, lockmode);
	table.relid = RelationGetRelid(root);
	table.relids = list_with_partitions(table.relid, lockmode);
	list_sort(table.relids, list_oid_cmp);
	table.natts = RelationGetNumberOfAttributes(root);
	table.defaults = palloc0(table.natts * sizeof(Node *));
	table.obstacle = eligible_find_obstacle(
		root, table.relids, request->defaulted, request->truncate,
		request->skip_logical_decoding, table.defaults);
	relation_close(root, NoLock);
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

	load->relid = table->relid;
	load->dry_run = request->dry_run;
	load->wal_off = request->wal_off;
	load->defaulted = bms_copy(request->defaulted);
	load->defaults = palloc(table->natts * sizeof(Node *));
	for (int i = 0; i < table->natts; i++)
		load->defaults[i] = copyObjectImpl(table->defaults[i]);
	MemoryContextSwitchTo(old);
	return load;
}

Obstacle *
begin_load(const LoadRequest *request)
{
	LOCKMODE lockmode =
		request->truncate ? AccessExclusiveLock : ShareRowExclusiveLock;
	LockedTable table;
	Load *load;

	load_check_can_begin();
	if (request->dry_run)
		lockmode = AccessShareLock;
	table = lock_and_judge(request, lockmode);
	if (table.obstacle != NULL)
		return table.obstacle;

	load = create_load(request, &table);
	find_targets(load, table.relids, lockmode);
	choose_storage(load, table.relids, request->truncate, request->freeze);
	load->frozen = load->new_storage && request->freeze;
	load->wal_mode = settle_wal_mode(load);
	load_open(load);
	return NULL;
}
