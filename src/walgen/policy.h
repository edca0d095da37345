/*
 * policy.h
 *	  How a relation's new pages become durable.
 */
#ifndef BULKFILL_POLICY_H
#define BULKFILL_POLICY_H

#include "walgen/compat.h"

/* The ways to make new pages durable, in rising order of cost. */
typedef enum WalMode
{
	WAL_NONE,		/* the relation is unlogged or temporary */
	WAL_SYNCED,		/* no WAL; the files are synced before the commit */
	WAL_PAGE_IMAGES /* each page is logged whole */
} WalMode;

/* All that a writer knows of a relation, which it may not open. */
typedef struct Storage
{
	RelFileLocator locator;
	ProcNumber backend; /* whose temporary relation it is, if it is one */
	WalMode wal;
	int compression; /* the leader's wal_compression */
} Storage;

/*
 * Decide where a relation's pages go and how they become durable.  Call this
 * after the relation has been given its new storage, if any.
 */
extern Storage policy_choose(Relation rel, bool wal_off);

/* Return the name by which the client knows a mode. */
extern const char *policy_mode_name(WalMode mode);

/* Refuse --wal=off if anything is seen to depend on the WAL. */
extern void policy_check_wal_unused(void);

/* Log an empty record, under the transaction's id, and flush up to it. */
extern void policy_flush_wal(void);

/*
 * Have the WAL writer flush what this backend has logged, and do not wait.  The
 * backend would otherwise stop to do so itself, whenever it reuses a buffer.
 */
extern void policy_wake_wal_writer(void);

/* Assign the transaction's id, and get it into flushed WAL. */
extern TransactionId policy_log_transaction_id(void);

#endif
