/*
 * memo.c
 *	  What a writer remembers of a load from one call to the next.
 */
#include "postgres.h"

#include "helper/core/memo.h"

#include "utils/memutils.h"

typedef struct Memo
{
	MemoryContext context; /* NULL if there is no memo */
	MemoryContextCallback callback;
	uint8 secret[SECRET_BYTES]; /* the load's */
	void *contents;				/* NULL until its maker has succeeded */
} Memo;

static Memo memos[NUM_MEMO_KINDS];

/* Note that a memo's memory is gone; its context's callback. */
static void
clear_memo(void *arg)
{
	Memo *memo = arg;

	memo->context = NULL;
	memo->contents = NULL;
}

void
memo_forget(MemoKind kind)
{
	if (memos[kind].context != NULL)
		MemoryContextDelete(memos[kind].context);
}

void *
memo_get(SharedLoad *shared, MemoKind kind, MemoMaker maker)
{
	Memo *memo = &memos[kind];
	MemoryContext old;

	if (memo->contents != NULL &&
		memcmp(memo->secret, shared->secret, SECRET_BYTES) == 0)
		return memo->contents;

	memo_forget(kind);
	memo->context = AllocSetContextCreate(
		shared->leader_pid == MyProcPid ? TopTransactionContext
										: TopMemoryContext,
		"pg_bulkfill memo", ALLOCSET_DEFAULT_SIZES);
	memo->callback = (MemoryContextCallback){.func = clear_memo, .arg = memo};
	MemoryContextRegisterResetCallback(memo->context, &memo->callback);
	memcpy(memo->secret, shared->secret, SECRET_BYTES);
	old = MemoryContextSwitchTo(memo->context);
	memo->contents = maker(shared);
	MemoryContextSwitchTo(old);
	return memo->contents;
}
