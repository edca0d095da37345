/*
 * transaction.c
 *	  The run's transaction: on the leader, or in branches on other connections.
 */
#include "loader/run/transaction.h"

#include <pthread.h>
#include <stdio.h>

#include "base/vector.h"
#include "loader/commit/commit.h"
#include "loader/commit/twophase.h"
#include "loader/server/interrupt.h"

struct Transaction
{
	Connection *leader;
	int lock_timeout_ms;
	bool xid_logged;
	bool has_two_phases;
	TwoPhase two_phase;

	pthread_mutex_t lock; /* for adding to the branches */
	VECTOR(Connection *) branches;
};

Transaction *
transaction_create(Connection *leader, int lock_timeout_ms)
{
	Transaction *transaction = memory_alloc(1, sizeof(Transaction));

	transaction->leader = leader;
	transaction->lock_timeout_ms = lock_timeout_ms;
	pthread_mutex_init(&transaction->lock, NULL);
	return transaction;
}

void
transaction_free(Transaction *transaction)
{
	if (transaction == NULL)
		return;
	pthread_mutex_destroy(&transaction->lock);
	vector_free(&transaction->branches);
	free(transaction);
}

bool
transaction_begin_on(const Transaction *transaction, Connection *connection,
					 LoadError *err)
{
	int timeout_ms = transaction->lock_timeout_ms;
	char sql[64];

	if (!connection_begin(connection, "", err))
		return false;
	if (timeout_ms < 0)
		return true;

	/* To the server, zero means no limit. */
	snprintf(sql, sizeof(sql), "SET LOCAL lock_timeout = %d",
			 timeout_ms > 0 ? timeout_ms : 1);
	return connection_execute(connection, sql, err);
}

bool
transaction_begin(Transaction *transaction, LoadError *err)
{
	return transaction_begin_on(transaction, transaction->leader, err);
}

PGresult *
transaction_query_ahead(Transaction *transaction, const char *sql, int nparams,
						const Param *params, LoadError *err)
{
	Connection *leader = transaction->leader;
	PGresult *result = NULL;

	/*
	 * BEGIN is needed only to set time-outs: for --lock-timeout, or behind a
	 * pooler.  Other sessions already have the right ones.
	 */
	if ((transaction->lock_timeout_ms < 0 && !connection_is_pooled(leader)) ||
		transaction_begin(transaction, err))
		result = connection_query(leader, sql, nparams, params, err);
	connection_roll_back(leader);
	return result;
}

void
transaction_note_xid_logged(Transaction *transaction)
{
	transaction->xid_logged = true;
}

bool
transaction_use_two_phases(Transaction *transaction, const Table *table,
						   LoadError *err)
{
	transaction->has_two_phases = true;
	return twophase_begin(&transaction->two_phase, transaction->leader, table,
						  err);
}

void
transaction_forgo_two_phases(Transaction *transaction)
{
	transaction->has_two_phases = false;
}

void
transaction_add_branch(Transaction *transaction, Connection *connection)
{
	pthread_mutex_lock(&transaction->lock);
	vector_push(&transaction->branches, connection);
	pthread_mutex_unlock(&transaction->lock);
}

bool
transaction_has_branches(const Transaction *transaction)
{
	return transaction->branches.count > 0;
}

Connection *const *
transaction_members(const Transaction *transaction, int *count)
{
	bool branched = transaction_has_branches(transaction);

	*count = branched ? (int) transaction->branches.count : 1;
	return branched ? transaction->branches.items : &transaction->leader;
}

/*
 * Commit the branches one after another.  If any but the first fails, the load
 * is partial, and the error has OUTCOME_UNKNOWN.
 */
static bool
commit_branches(const Transaction *transaction, LoadError *err)
{
	size_t count = transaction->branches.count;

	/* This is the last chance to stop: later, it would leave a partial load. */
	if (!interrupt_check(err))
		return false;
	interrupt_unwatch();

	for (size_t i = 0; i < count; i++)
	{
		if (commit_and_confirm(transaction->branches.items[i], false, err))
			continue;
		if (i == 0)
			return false;
		error_set(err, "the load is partial: %s", err->message);
		error_detail(err, "%zu of %zu workers had committed their rows.", i,
					 count);
		error_hint(
			err,
			"Delete this load's rows from the table before you load them again.");
		err->outcome = OUTCOME_UNKNOWN;
		return false;
	}
	return true;
}

bool
transaction_commit(Transaction *transaction, LoadError *err)
{
	if (transaction_has_branches(transaction) && transaction->has_two_phases)
		return twophase_commit(&transaction->two_phase,
							   transaction->branches.items,
							   (int) transaction->branches.count, err);
	if (transaction_has_branches(transaction))
		return commit_branches(transaction, err);
	return commit_and_confirm(transaction->leader, transaction->xid_logged,
							  err);
}

/*
 * When a direct load is rolled back, the server first closes the fence that
 * keeps its writers out; see helper/core/load.c.
 */
void
transaction_end(Transaction *transaction)
{
	for (size_t i = 0; i < transaction->branches.count; i++)
	{
		connection_roll_back(transaction->branches.items[i]);
		connection_close(transaction->branches.items[i]);
	}
	transaction->branches.count = 0;
	transaction->has_two_phases = false;
	connection_roll_back(transaction->leader);
}
