/*
 * attempt.c
 *	  Run something that may fail, without failing the transaction.
 */
#include "postgres.h"

#include "helper/core/attempt.h"

#include "access/xact.h"
#include "utils/resowner.h"

ErrorData *
attempt_run(Attempt attempt, void *arg)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorContextCallback *callers = error_context_stack;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		/* An error's context is to tell only what happened within. */
		error_context_stack = NULL;
		attempt(arg);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	error_context_stack = callers;
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	return error;
}

bool
attempt_was_interrupted(const ErrorData *error)
{
	switch (ERRCODE_TO_CATEGORY(error->sqlerrcode))
	{
		case ERRCODE_TRANSACTION_ROLLBACK:
		case ERRCODE_OPERATOR_INTERVENTION:
		case ERRCODE_SYSTEM_ERROR:
			return true;
		default:
			return error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE ||
				   error->sqlerrcode == ERRCODE_DATA_CORRUPTED;
	}
}
