/*
 * policy.c
 *	  How a relation's new pages become durable.
 */
#include "postgres.h"

#include "walgen/policy.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "access/xloginsert.h"
#include "catalog/pg_control.h"
#include "miscadmin.h"
#include "replication/slot.h"

#include "walgen/fault.h"

Storage
policy_choose(Relation rel, bool wal_off)
{
	Storage storage = {.locator = compat_relation_locator(rel),
					   .backend = rel->rd_backend,
					   .compression = wal_compression};

	/* Under wal_level=minimal, COMMIT syncs the transaction's new files. */
	if (!RelationIsPermanent(rel))
		storage.wal = WAL_NONE;
	else if (wal_off || !RelationNeedsWAL(rel))
		storage.wal = WAL_SYNCED;
	else
		storage.wal = WAL_PAGE_IMAGES;
	return storage;
}

const char *
policy_mode_name(WalMode mode)
{
	static const char *const names[] = {[WAL_NONE] = "none",
										[WAL_SYNCED] = "synced",
										[WAL_PAGE_IMAGES] = "page-images"};

	return names[mode];
}

/* Does any replication slot exist, whether active or not? */
static bool
any_slot_exists(void)
{
	bool found = false;

	LWLockAcquire(ReplicationSlotControlLock, LW_SHARED);
	for (int i = 0; i < max_replication_slots; i++)
		found |= ReplicationSlotCtl->replication_slots[i].in_use;
	LWLockRelease(ReplicationSlotControlLock);
	return found;
}

/*
 * Look for a connected standby or a running backup.  Returns a sentence for
 * the error's detail, or NULL.  The server keeps its count of running backups
 * private, so one begun in SQL shows only as its session's latest statement.
 */
static const char *
find_dependent_session(void)
{
	pgstat_clear_backend_activity_snapshot();
	for (int i = 1; i <= pgstat_fetch_stat_numbackends(); i++)
	{
		const PgBackendStatus *session =
			&pgstat_get_local_beentry_by_index(i)->backendStatus;

		if (session->st_backendType == B_WAL_SENDER)
			return "A standby or a base backup is connected.";
		if (strcasestr(session->st_activity_raw, "pg_backup_start") != NULL)
			return "A session has called pg_backup_start().";
	}
	return NULL;
}

/* Return a sentence that names something which relies on the WAL, or NULL. */
static const char *
find_dependent(void)
{
	if (XLogArchivingActive())
		return "WAL archiving is on.";
	if (summarize_wal)
		return "\"summarize_wal\" is on, for incremental backups.";
	if (any_slot_exists())
		return "A replication slot exists.";
	return find_dependent_session();
}

void
policy_check_wal_unused(void)
{
	const char *dependent = find_dependent();

	if (dependent != NULL)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot use --wal=off while something depends on the WAL"),
			errdetail("%s", dependent),
			errhint("Leave out --wal=off, or load an unlogged table."));
}

void
policy_flush_wal(void)
{
	char nothing = 0;

	XLogBeginInsert();
	XLogRegisterData(&nothing, sizeof(nothing));
	XLogFlush(XLogInsert(RM_XLOG_ID, XLOG_NOOP));
}

/*
 * Page images are logged by other sessions, under no transaction id.  Were the
 * leader's id in no record, recovery would hand it out again, and that
 * transaction's commit would bring the rows of a failed load to life.
 */
TransactionId
policy_log_transaction_id(void)
{
	TransactionId xid = GetTopTransactionId();

	if (!fault_omits("log-xid"))
		policy_flush_wal();
	return xid;
}

void
policy_wake_wal_writer(void)
{
	XLogSetAsyncXactLSN(XactLastRecEnd);
}
