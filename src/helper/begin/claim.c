/*
 * claim.c
 *	  Lock each partition of a shared load when it gets its first rows.
 *
 * COPY does so, and thereby lets other sessions index, rewrite or truncate the
 * partitions that it does not touch.  We must read them all to describe them,
 * so we let go after that, and look again at the claim.  The root stays locked,
 * which keeps the columns as they are.
 */
#include "postgres.h"

#include "helper/begin/claim.h"

#include "access/table.h"
#include "access/xact.h"
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"

#include "helper/core/locks.h"
#include "helper/rules/generated.h"
#include "helper/rules/unpaged.h"
#include "base/protocol.h"

/* How long to wait for partitions that the load may never need. */
#define PATIENCE_MS 200
#define RETRY_MS 10

/*
 * The wait is by polling.  In a lock's queue, we could deadlock with a session
 * that holds a partition and then wants the table.
 */
List *
claim_borrow_partitions(Oid relid)
{
	for (int waited = 0; waited < PATIENCE_MS; waited += RETRY_MS)
	{
		List *partitions =
			list_delete_first(find_all_inheritors(relid, NoLock, NULL));

		if (locks_try_all(partitions, AccessShareLock))
		{
			/* The list may have changed before they were all locked. */
			List *relids = find_all_inheritors(relid, AccessShareLock, NULL);

			locks_release_all(partitions, AccessShareLock);
			return relids;
		}
		pg_usleep(RETRY_MS * 1000L);
		CHECK_FOR_INTERRUPTS();
	}
	return NIL;
}

void
claim_release_partitions(const Load *load)
{
	locks_release_all(load->borrowed, AccessShareLock);
}

/* Fail because a partition is not as the client was told. */
static void
report_change(const Load *load, const char *detail)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("a partition of table \"%s\" was altered during the load",
				   get_rel_name(load->relid)),
			errdetail("%s.", detail), errhint("Run the load again."));
}

/* Return the table that this is a partition of, even while it is detached. */
static Oid
find_parent(const Load *load, Oid relid)
{
	if (!get_rel_relispartition(relid))
		report_change(load, "It was detached or dropped");
	return get_partition_parent(relid, true);
}

/* Lock a partition after the levels above it, as ExecFindPartition() does. */
static void
lock_from_the_top(const Load *load, Oid relid)
{
	Oid parent;

	if (relid == load->relid)
		return;
	parent = find_parent(load, relid);
	lock_from_the_top(load, parent);
	LockRelationOid(relid, RowExclusiveLock);
	if (find_parent(load, relid) != parent)
		report_change(load, "It was attached elsewhere");
}

/*
 * Raise an error unless a leaf can still take the rows that the client has
 * built for it.  New constraints are no hindrance: bulkfill.finish tests those.
 */
static void
judge_again(const Load *load, const LoadTarget *leaf)
{
	Relation rel = table_open(leaf->relid, NoLock);
	Oid toast = leaf->toast_target < 0
					? InvalidOid
					: load->targets[leaf->toast_target].relid;
	Obstacle *obstacle = eligible_judge_member(rel, false, false);

	if (obstacle == NULL && load->insert_pages != INSERT_ALL)
		obstacle = unpaged_for_decoding(rel, load->skip_logical_decoding);
	if (obstacle == NULL && load->insert_pages != INSERT_ALL)
		obstacle = unpaged_beside_vacuum(rel);
	if (obstacle == NULL &&
		strcmp(generated_describe(rel), leaf->generation) != 0)
		obstacle = obstacle_make(rel, "has other generated columns", NULL);
	if (obstacle == NULL && rel->rd_rel->reltoastrelid != toast)
		obstacle = obstacle_make(rel, "has another TOAST table", NULL);
	if (obstacle != NULL)
		report_change(load, psprintf("Now %s", obstacle->reason));
	table_close(rel, NoLock);
}

LoadTarget *
claim_target(Load *load, int number)
{
	const LoadTarget *leaf;

	if (load->dry_run || number < 0 || number >= load->ntargets)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the load has no target %d", number));
	if (load->targets[number].claimed)
		return &load->targets[number];

	/* Rolling back to a savepoint would release a lock that writers rely on. */
	if (IsSubTransaction())
		ereport(ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
				errmsg("cannot claim a partition in a subtransaction"));

	leaf = &load->targets[load->targets[number].leaf];
	lock_from_the_top(load, leaf->relid);
	if (leaf->may_have_changed)
	{
		/*
		 * The server keeps its cached bounds when only a level above it
		 * changes.
		 */
		RelationCacheInvalidateEntry(leaf->relid);
		judge_again(load, leaf);
	}
	if (leaf->toast_target >= 0)
		LockRelationOid(load->targets[leaf->toast_target].relid,
						RowExclusiveLock);
	load_claim(load, leaf->leaf);
	return &load->targets[number];
}
