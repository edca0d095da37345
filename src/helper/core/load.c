/*
 * load.c
 *	  Keep the leader's load, from its start to the transaction's end.
 *
 * The fence must close before an abort record is written.  Replaying that
 * record deletes new storage, and a page image logged after it would bring the
 * file back on a standby, as an orphan.  Transaction callbacks run too late for
 * that, but portals are cleaned up earlier, so the load keeps a portal for the
 * sake of its cleanup hook.
 */
#include "postgres.h"

#include "helper/core/load.h"

#include "access/table.h"
#include "access/xact.h"
#include "storage/bufmgr.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/portal.h"

#include "walgen/fault.h"

static Load *current_load = NULL;
static ExecutorStart_hook_type next_executor_start = NULL;

void
load_close(Load *load)
{
	SharedLoad *shared;

	load->closed = true;
	if (load->segment == NULL)
		return;
	shared = dsm_segment_address(load->segment);
	shared_close(shared);

	for (int i = 0; i < load->ntargets; i++)
	{
		LoadTarget *target = &load->targets[i];
		SharedTarget *written = &shared->targets[i];

		target->nbegun = pg_atomic_read_u64(&written->nbegun);
		target->npages = pg_atomic_read_u64(&written->npages);
		target->ntuples = pg_atomic_read_u64(&written->ntuples);

		/* After an abort these count as dead, which summons autovacuum. */
		if (target->counts != NULL)
			target->counts->tuples_inserted += (PgStat_Counter) target->ntuples;
	}
	if (load->division != NULL)
		dsm_detach(load->division);
	dsm_detach(load->segment);
	load->segment = load->division = NULL;
}

/*
 * Close the fence when the load's portal is cleaned up.  In an abort, that is
 * before the abort record is written; see the top of this file.
 */
static void
close_with_portal(Portal portal)
{
	if (current_load != NULL)
		load_close(current_load);
}

/*
 * After an abort, flush the WAL if any of the transaction's loads gave an
 * unlogged relation new storage.
 *
 * The server does not flush an abort record before it deletes the
 * transaction's files, and an unlogged relation's main fork lingers until the
 * next checkpoint.  If a crash then loses that record, recovery makes the init
 * fork again, and stops because the main fork is in its way.
 */
static void
protect_unlogged_recovery(const Load *last)
{
	bool unlogged = false;

	for (const Load *load = last; load != NULL; load = load->previous)
		unlogged |= load->new_storage && load->has_unlogged && !load->dry_run;
	if (unlogged)
		policy_flush_wal();
}

/*
 * Tie the load to its transaction, as a transaction callback.  Before a commit
 * or PREPARE, refuse an unfinished load.  Once the transaction has ended,
 * close the load and forget it.
 */
static void
end_with_transaction(XactEvent event, void *arg)
{
	if (current_load == NULL)
		return;

	if (event != XACT_EVENT_PRE_COMMIT && event != XACT_EVENT_PRE_PREPARE)
	{
		load_close(current_load);
		if (event == XACT_EVENT_ABORT)
			protect_unlogged_recovery(current_load);
		current_load = NULL;
		pgstat_progress_end_command();
		fault_point("ended");
	}
	else if (!current_load->finished && !current_load->dry_run)
		ereport(ERROR, errcode(ERRCODE_INVALID_TRANSACTION_TERMINATION),
				errmsg("cannot commit a transaction whose load is unfinished"));
	else
		fault_point("commit");
}

/*
 * Show the load's progress again, as a subtransaction's abort has ended that.
 */
static void
outlast_subtransaction(SubXactEvent event, SubTransactionId own,
					   SubTransactionId parent, void *arg)
{
	if (event == SUBXACT_EVENT_ABORT_SUB && current_load != NULL &&
		!current_load->dry_run)
		activity_show_progress(current_load->relid, &current_load->progress);
}

/* Return the target number of a leaf, or -1 if it is not one of the load's. */
static int
search_leaves(const Load *load, Oid relid)
{
	int low = 0;
	int high = load->nleaves;

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (load->targets[middle].relid == relid)
			return middle;
		if (load->targets[middle].relid < relid)
			low = middle + 1;
		else
			high = middle;
	}
	return -1;
}

/*
 * Note that a leaf which is not locked yet may no longer be as the client was
 * told.  This is a relcache callback, to which InvalidOid means every relation.
 * A leaf's bounds also depend on the levels between it and the root, so a
 * change to one of those puts all leaves in doubt.
 */
static void
note_change(Datum arg, Oid relid)
{
	Load *load = current_load;
	int leaf;
	bool all;

	if (load == NULL || !load->claims_later)
		return;
	leaf = search_leaves(load, relid);
	all = !OidIsValid(relid) || list_member_oid(load->middle_levels, relid);
	for (int i = all ? 0 : Max(leaf, 0); i < (all ? load->nleaves : leaf + 1);
		 i++)
		load->targets[i].may_have_changed |= !load->targets[i].claimed;
}

/* Is this relation one that the load writes to? */
static bool
has_target(const Load *load, Oid relid)
{
	for (int i = 0; i < load->ntargets; i++)
		if (load->targets[i].relid == relid)
			return true;
	return false;
}

/*
 * Refuse the leader's queries on a target while the fence is open.  This is
 * the ExecutorStart hook.
 *
 * The leader's locks do not keep out the leader itself, which runs constraints
 * and defaults.  Should a function that claims to be immutable read the table,
 * it could leave a page of zeros in shared buffers, in front of one that is
 * then written to the file.
 */
static void
guard_targets(QueryDesc *query, int eflags)
{
	const Load *load = current_load;
	ListCell *cell;

	if (load != NULL && load->segment != NULL)
		foreach (cell, query->plannedstmt->rtable)
		{
			Oid relid = lfirst_node(RangeTblEntry, cell)->relid;

			if (has_target(load, relid))
				ereport(
					ERROR, errcode(ERRCODE_OBJECT_IN_USE),
					errmsg(
						"cannot query table \"%s\" while it is being loaded directly",
						get_rel_name(relid)),
					errhint("Use --method=copy."));
		}
	next_executor_start(query, eflags);
}

void
load_check_can_begin(void)
{
	/* Rolling back to a savepoint would release locks that writers rely on. */
	if (IsSubTransaction())
		ereport(ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
				errmsg("cannot begin a load in a subtransaction"));
	if (current_load != NULL && !current_load->finished &&
		!(current_load->dry_run && current_load->closed))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("this transaction has already begun a load"));
}

/* The first call also installs the session's callbacks and hook. */
void
load_watch(Load *load)
{
	Portal portal = CreateNewPortal();

	PortalDefineQuery(portal, NULL, "", CMDTAG_UNKNOWN, NIL, NULL);
	portal->status = PORTAL_READY; /* or COMMIT would refuse to drop it */
	portal->visible = false;
	portal->cleanup = close_with_portal;
	if (next_executor_start == NULL)
	{
		RegisterXactCallback(end_with_transaction, NULL);
		RegisterSubXactCallback(outlast_subtransaction, NULL);
		CacheRegisterRelcacheCallback(note_change, 0);
		next_executor_start =
			ExecutorStart_hook ? ExecutorStart_hook : standard_ExecutorStart;
		ExecutorStart_hook = guard_targets;
	}
	load->previous = current_load;
	current_load = load;
}

/*
 * Choose a target's WAL mode, and give the writers what they must know of it.
 */
static void
open_target(Load *load, int number)
{
	LoadTarget *target = &load->targets[number];
	SharedTarget *shared =
		&((SharedLoad *) dsm_segment_address(load->segment))->targets[number];
	Relation rel = table_open(target->relid, NoLock);

	target->storage = policy_choose(rel, load->wal_off);
	target->first_block = RelationGetNumberOfBlocks(rel);
	target->claimed = true;

	shared->relid = target->relid;
	shared->storage = target->storage;
	shared->natts = RelationGetNumberOfAttributes(rel);
	shared->next_block = target->first_block;
	pg_atomic_exchange_u32(&shared->claimed, 1);

	/* An aborting transaction cannot open the relation to count its rows. */
	pgstat_count_heap_insert(rel, 0);
	if (rel->pgstat_info != NULL)
		target->counts = rel->pgstat_info->trans;
	table_close(rel, NoLock);
}

void
load_claim(Load *load, int leaf)
{
	open_target(load, leaf);
	if (load->targets[leaf].toast_target >= 0)
		open_target(load, load->targets[leaf].toast_target);
}

void
load_open(Load *load, const StringInfoData *annexes)
{
	SharedLoad *shared;
	MemoryContext old;

	if (load->dry_run)
		return;

	load->segment = shared_create(load->ntargets, annexes);
	shared = dsm_segment_address(load->segment);
	/* Inserted rows put the transaction's id in the WAL by themselves. */
	if (load->insert_pages != INSERT_ALL)
		shared->xid = policy_log_transaction_id();
	shared->cid = load->cid = GetCurrentCommandId(true);
	load->next_cid = load->cid + 1;
	shared->new_storage = load->new_storage;
	shared->frozen = load->frozen;
	shared->contested = load->contested;
	for (int i = 0; !load->claims_later && i < load->nleaves; i++)
		load_claim(load, i);
	activity_show_progress(load->relid, &load->progress);
	old = MemoryContextSwitchTo(TopTransactionContext);
	load->token = shared_make_token(load->segment);
	MemoryContextSwitchTo(old);
}

SharedLoad *
load_get_shared(const Load *load)
{
	if (load->segment == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("a dry run has no writers"));
	return dsm_segment_address(load->segment);
}

/* Any write moves the command counter on. */
void
load_check_undisturbed(const Load *load)
{
	CommandCounterIncrement();
	if (GetCurrentCommandId(false) != load->next_cid)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot go on with a load whose transaction has made "
					   "other changes meanwhile"));
}

void
load_accept_own_changes(Load *load)
{
	CommandCounterIncrement();
	load->next_cid = GetCurrentCommandId(false);
}

Load *
load_get(void)
{
	if (current_load == NULL || current_load->closed)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("this transaction has no open load"));
	return current_load;
}

/* COPY too refuses the rows of a partition that is attached while it runs. */
int
load_find_leaf(const Load *load, Oid relid)
{
	int leaf = search_leaves(load, relid);

	for (int i = 0; leaf < 0 && i < list_length(load->foreign); i++)
		if (list_nth_oid(load->foreign, i) == relid)
			leaf = load->nleaves + i;
	if (leaf < 0)
		ereport(ERROR, errcode(ERRCODE_CHECK_VIOLATION),
				errmsg("partition \"%s\" was attached after the load began",
					   get_rel_name(relid)));
	return leaf;
}

bool
load_names_partition(const Load *load)
{
	ListCell *cell;

	foreach (cell, load_list_named(load))
		if (get_rel_relispartition(lfirst_oid(cell)))
			return true;
	return false;
}
