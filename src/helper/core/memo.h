/*
 * memo.h
 *	  What a writer remembers of a load from one call to the next.
 *
 * Each of a writer's calls is a transaction of its own, and maps the load anew.
 */
#ifndef BULKFILL_MEMO_H
#define BULKFILL_MEMO_H

#include "helper/core/shared.h"

typedef enum MemoKind
{
	MEMO_KEYS,
	MEMO_BRIEFING,
	NUM_MEMO_KINDS
} MemoKind;

/*
 * Make a memo in the current memory context.  It may not point into "shared".
 */
typedef void *(*MemoMaker)(SharedLoad *shared);

/*
 * Return this session's memo for a load, and make it if there is none.  It
 * lasts until one is made for another load, and in the leader no longer than
 * the transaction.
 */
extern void *memo_get(SharedLoad *shared, MemoKind kind, MemoMaker maker);

/* Free this session's memo of one kind, if it has one. */
extern void memo_forget(MemoKind kind);

#endif
