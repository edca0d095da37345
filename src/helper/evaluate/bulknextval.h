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

/* The sequence of a default that is only its next integer, or InvalidOid. */
extern Oid bulknextval_find_sequence(const Node *expr);

/* Keep other sessions from the sequence, if it has no cache and is not in use.
 */
extern bool bulknextval_try_lock(Oid sequence);

/*
 * Under that lock, nextval has just returned "first".  Take up to "wanted" more
 * values that fit an integer of "width" bytes, and unlock.
 */
extern ValueRun bulknextval_take(Oid sequence, int64 first, int width,
								 int wanted);

#endif
