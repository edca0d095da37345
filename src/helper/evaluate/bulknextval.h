/*
 * bulknextval.h
 *	  Draw many values from a sequence at once.
 */
#ifndef BULKFILL_BULKNEXTVAL_H
#define BULKFILL_BULKNEXTVAL_H

#include "nodes/nodes.h"

/* The values that follow one which nextval has given. */
typedef struct ValueRun
{
	int64 increment;
	int count;
} ValueRun;

/*
 * If a default does nothing but take a sequence's next integer, return that
 * sequence; otherwise InvalidOid.
 */
extern Oid bulknextval_find_sequence(const Node *expr);

/*
 * Try to lock other sessions out of the sequence, without waiting.  Returns
 * false if it is in use or has a cache.
 */
extern bool bulknextval_try_lock(Oid sequence);

/*
 * Under that lock, nextval has just returned "first".  Take up to "wanted" more
 * values that fit an integer of "width" bytes, and unlock.
 */
extern ValueRun bulknextval_take(Oid sequence, int64 first, int width,
								 int wanted);

#endif
