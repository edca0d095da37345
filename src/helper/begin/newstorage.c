/*
 * newstorage.c
 *	  Give a table new files, which no other transaction can see.
 *
 * That takes ACCESS EXCLUSIVE, for which every query on the table waits, on
 * standbys too.  So unless the user has asked for it, by --truncate, it is for
 * a table that nobody has a reason to query.
 */
#include "postgres.h"

#include "helper/begin/newstorage.h"

#include "access/genam.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "commands/tablecmds.h"
#include "nodes/makefuncs.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "helper/core/attempt.h"
#include "helper/core/classrow.h"
#include "helper/core/locks.h"

/* Has a locked relation any pages?  One with only dead rows is not empty. */
static bool
has_pages(Oid relid)
{
	Relation rel = try_relation_open(relid, NoLock);
	bool result;

	if (rel == NULL)
		return false;
	result = RELKIND_HAS_STORAGE(rel->rd_rel->relkind) &&
			 RelationGetNumberOfBlocks(rel) > 0;
	relation_close(rel, NoLock);
	return result;
}

/* Is each of these locked relations without pages? */
static bool
are_empty(const List *relids)
{
	ListCell *cell;

	foreach (cell, relids)
		if (has_pages(lfirst_oid(cell)))
			return false;
	return true;
}

/* List the tables of which this one is a partition or a child. */
static List *
list_parents(Oid relid)
{
	Relation catalog = table_open(InheritsRelationId, AccessShareLock);
	List *parents = NIL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;

	ScanKeyInit(&key, Anum_pg_inherits_inhrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(relid));
	scan = systable_beginscan(catalog, InheritsRelidSeqnoIndexId, true, NULL, 1,
							  &key);
	while ((row = systable_getnext(scan)) != NULL)
		parents = lappend_oid(parents,
							  ((Form_pg_inherits) GETSTRUCT(row))->inhparent);
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return parents;
}

/* List the tables that a query may read together with this one, unlocked. */
static List *
list_family(Oid relid)
{
	List *parents = list_parents(relid);
	List *family = NIL;
	ListCell *cell;

	check_stack_depth();
	if (parents == NIL)
		return find_all_inheritors(relid, NoLock, NULL);
	foreach (cell, parents)
		family = list_concat(family, list_family(lfirst_oid(cell)));
	return family;
}

/* May a table that is not ours have rows?  This does not wait to find out. */
static bool
may_have_rows(Oid relid)
{
	bool result;

	if (get_rel_relkind(relid) == RELKIND_FOREIGN_TABLE ||
		get_rel_persistence(relid) == RELPERSISTENCE_TEMP ||
		!ConditionalLockRelationOid(relid, AccessShareLock))
		return true;
	result = has_pages(relid);
	UnlockRelationOid(relid, AccessShareLock);
	return result;
}

/* Is an empty table part of a larger one that may have rows, and so readers? */
static bool
family_may_have_rows(const Load *load)
{
	List *family = NIL;
	ListCell *cell;

	foreach (cell, load_list_named(load))
		family = list_concat(family, list_family(lfirst_oid(cell)));
	foreach (cell, family)
		if (may_have_rows(lfirst_oid(cell)))
			return true;
	return false;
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

	if (freeze || load->wal_off || !load_names_partition(load))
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
 * Keep GRANT from the leaves' rows in pg_class; false if it is at one already.
 */
static bool
hold_class_rows(const Load *load)
{
	bool all = true;

	for (int i = 0; i < load->nleaves; i++)
		all &= classrow_try_to_hold(load->targets[i].relid);
	return all;
}

/*
 * Take ACCESS EXCLUSIVE on a List of relations that are still empty then, or
 * raise an error.  This is an Attempt.
 */
static void
exclude_or_fail(void *relids)
{
	if (!locks_try_all(relids, AccessExclusiveLock) || !are_empty(relids))
		ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
				errmsg("could not obtain lock on relation"));
}

/*
 * Take ACCESS EXCLUSIVE on all the relations or none, without waiting.
 *
 * A standby replays each such lock, and keeps it until the transaction that
 * took it ends, even if that let go long before.  So look before trying; and
 * since somebody may come in between, try in a subtransaction.
 */
static bool
try_to_exclude_others(const Load *load, List *relids)
{
	ErrorData *error = NULL;

	if (locks_held_by_others(relids, AccessExclusiveLock))
		return false;
	if (hold_class_rows(load) &&
		(error = attempt_run(exclude_or_fail, relids)) == NULL)
		return true;
	if (error != NULL && error->sqlerrcode != ERRCODE_LOCK_NOT_AVAILABLE)
		ReThrowError(error);
	classrow_release_all();
	return false;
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

/* Name a table for TRUNCATE: with its partitions, but no other children. */
static RangeVar *
name_table(Oid relid)
{
	RangeVar *name = makeRangeVar(get_namespace_name(get_rel_namespace(relid)),
								  get_rel_name(relid), -1);

	name->inh = get_rel_relkind(relid) == RELKIND_PARTITIONED_TABLE;
	return name;
}

/*
 * Run TRUNCATE on the load's tables, which gives them new storage.  Foreign
 * partitions are left to the loads on their own servers.
 */
static void
truncate_tables(const Load *load)
{
	TruncateStmt *statement = makeNode(TruncateStmt);
	List *relids = load->forwards ? NIL : load_list_named(load);
	ListCell *cell;

	for (int i = 0; load->forwards && i < load->nleaves; i++)
		relids = lappend_oid(relids, load->targets[i].relid);
	foreach (cell, relids)
		statement->relations =
			lappend(statement->relations, name_table(lfirst_oid(cell)));
	statement->behavior = DROP_RESTRICT;
	ExecuteTruncate(statement);
}

/*
 * Say why a table that is not truncated keeps its storage.  Otherwise lock it
 * for the change, and return NULL.  relids includes the TOAST tables.
 */
static const char *
find_reason_to_keep(const Load *load, List *relids, const LoadRequest *request)
{
	bool considerate = request->locking == LOCKING_AUTO && !load->wal_off;

	if (!are_empty(relids))
		return "it is not empty";
	if (request->locking == LOCKING_SHARED)
		return "--lock=shared was given";
	if (considerate && family_may_have_rows(load))
		return "it is part of a table that is not empty";
	if (would_deadlock_with_deleters(load, request->freeze))
		return "its rows must lock those that they refer to";
	if (!load->dry_run && !try_to_exclude_others(load, relids))
		return "another session is using it";
	return NULL;
}

const char *
newstorage_consider(Load *load, List *relids, const LoadRequest *request)
{
	List *with_toast = list_copy(relids);
	const char *reason = NULL;

	for (int i = load->nleaves; i < load->ntargets; i++)
		with_toast = lappend_oid(with_toast, load->targets[i].relid);
	if (!request->truncate &&
		(reason = find_reason_to_keep(load, with_toast, request)) != NULL)
		return reason;

	load->new_storage = true;
	if (!load->dry_run && request->truncate)
	{
		(void) hold_class_rows(load);
		truncate_tables(load);
	}
	else if (!load->dry_run)
		replace_empty_storage(load);
	CommandCounterIncrement();
	return request->truncate ? "--truncate was given"
							 : "it is empty and unused";
}
