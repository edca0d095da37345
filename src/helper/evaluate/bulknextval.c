/*
 * bulknextval.c
 *	  Draw many values from a sequence at once.
 *
 * Only the leader can call nextval, and a call for each row would limit a load
 * to a few workers.  One nextval and one setval leave the sequence as many
 * nextvals would, provided that nobody draws in between.  The lock that ALTER
 * SEQUENCE takes ensures that.
 */
#include "postgres.h"

#include "helper/evaluate/bulknextval.h"

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "catalog/pg_sequence.h"
#include "miscadmin.h"
#include "nodes/primnodes.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/syscache.h"

Oid
bulknextval_find_sequence(const Node *expr)
{
	const FuncExpr *call = (const FuncExpr *) expr;
	const Const *argument;

	if (IsA(expr, NextValueExpr))
		return ((const NextValueExpr *) expr)->seqid;
	if (!IsA(expr, FuncExpr))
		return InvalidOid;
	if (call->funcid == F_INT4_INT8 || call->funcid == F_INT2_INT8)
		return bulknextval_find_sequence(linitial(call->args));
	if (call->funcid != F_NEXTVAL)
		return InvalidOid;

	argument = linitial(call->args);
	return IsA(argument, Const) && !argument->constisnull
			   ? DatumGetObjectId(argument->constvalue)
			   : InvalidOid;
}

/* Return a copy of a sequence's row in the given catalog cache. */
static HeapTuple
look_up(int cache, Oid sequence)
{
	HeapTuple tuple = SearchSysCacheCopy1(cache, ObjectIdGetDatum(sequence));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for sequence %u", sequence);
	return tuple;
}

/*
 * A sequence with a cache is refused, since nextval's result then says nothing
 * of where the sequence stands.
 */
bool
bulknextval_try_lock(Oid sequence)
{
	if (!ConditionalLockRelationOid(sequence, ShareRowExclusiveLock))
		return false;
	if (((Form_pg_sequence) GETSTRUCT(look_up(SEQRELID, sequence)))->seqcache ==
		1)
		return true;
	UnlockRelationOid(sequence, ShareRowExclusiveLock);
	return false;
}

/*
 * Count the values after "first" that stay within both the sequence's limits
 * and an integer of "width" bytes, so that nextval_internal() would give them
 * without wrapping around or failing.
 */
static uint64
count_safe_steps(const FormData_pg_sequence *form, int64 first, int width)
{
	int64 greatest = PG_INT64_MAX >> (64 - BITS_PER_BYTE * width);

	if (form->seqincrement > 0)
		return ((uint64) Min(form->seqmax, greatest) - (uint64) first) /
			   (uint64) form->seqincrement;
	return ((uint64) first - (uint64) Max(form->seqmin, -greatest - 1)) /
		   -(uint64) form->seqincrement;
}

/*
 * Move the sequence on to "to", if it stands at "from", and return whether it
 * was moved.  Whoever may call nextval could get as far, but reading and
 * setting a sequence need more privileges, so they are done as its owner.
 */
static bool
advance(Oid sequence, int64 from, int64 to)
{
	const AclMode needed = ACL_SELECT | ACL_UPDATE;
	Oid owner =
		((Form_pg_class) GETSTRUCT(look_up(RELOID, sequence)))->relowner;
	Datum oid = ObjectIdGetDatum(sequence);
	Oid user;
	int context;
	bool stands;

	if (pg_class_aclmask(sequence, owner, needed, ACLMASK_ALL) != needed)
		return false;
	GetUserIdAndSecContext(&user, &context);
	SetUserIdAndSecContext(owner, context | SECURITY_LOCAL_USERID_CHANGE);
	stands =
		DatumGetInt64(DirectFunctionCall1(pg_sequence_last_value, oid)) == from;
	if (stands)
		DirectFunctionCall2(setval_oid, oid, Int64GetDatum(to));
	SetUserIdAndSecContext(user, context);
	return stands;
}

ValueRun
bulknextval_take(Oid sequence, int64 first, int width, int wanted)
{
	Form_pg_sequence form =
		(Form_pg_sequence) GETSTRUCT(look_up(SEQRELID, sequence));
	uint64 safe = count_safe_steps(form, first, width);
	ValueRun run = {form->seqincrement, (int) Min((uint64) wanted, safe)};

	if (!advance(sequence, first, first + run.count * run.increment))
		run.count = 0;
	UnlockRelationOid(sequence, ShareRowExclusiveLock);
	return run;
}
