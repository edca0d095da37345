/*
 * fkeys.c
 *	  Check a target's new rows against its foreign keys.
 *
 * Deferred keys are checked now too, as nothing follows the load but COMMIT.
 */
#include "postgres.h"

#include "helper/finish/fkeys.h"

#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "helper/core/locks.h"
#include "helper/core/triggers.h"
#include "helper/finish/newrows.h"

/* A foreign key, as its table and the trigger that checks inserted rows. */
typedef struct ForeignKey
{
	Relation rel;
	Trigger *trigger;
} ForeignKey;

/* Call the key's trigger function, which also locks the row referred to. */
static void
check_row(TupleTableSlot *slot, void *arg)
{
	const ForeignKey *key = arg;

	trigger_fire(RI_FKey_check_ins, key->trigger, key->rel, slot);
}

/* Has this foreign key a PERIOD? Such a key is checked row by row. */
static bool
has_period(Oid constraint)
{
	HeapTuple tuple = SearchSysCache1(CONSTROID, ObjectIdGetDatum(constraint));
	bool result;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for constraint %u", constraint);
	result =
		compat_constraint_has_period((Form_pg_constraint) GETSTRUCT(tuple));
	ReleaseSysCache(tuple);
	return result;
}

/*
 * May the keys be checked without locking the rows that they refer to?  Only if
 * whoever deletes such a row meanwhile is sure to see ours.
 *
 * The deleter must look in our table, and with new storage it waits for our
 * commit.  It takes its snapshot once it has locked the table on which the key
 * was declared.  If we hold only a partition of that, the snapshot is older
 * than our commit, and sees our rows only if they are frozen.
 */
static bool
deleters_see_new_rows(const Load *load)
{
	return load->new_storage &&
		   (load->frozen || !get_rel_relispartition(load->relid));
}

/*
 * May another transaction have deleted a referenced row, and put off looking
 * for ours?  COPY would wait for that one, and not make its commit fail.
 */
static bool
may_have_deferred_deleter(const ForeignKey *key)
{
	return key->trigger->tgdeferrable &&
		   locks_held_by_others(
			   find_all_inheritors(key->trigger->tgconstrrelid, NoLock, NULL),
			   ShareLock);
}

/*
 * Check the whole table with one query; false if that cannot be done.
 *
 * It runs as ri_PerformCheck() runs the trigger's: as the referenced table's
 * owner, and without forced row security.  RI_Initial_Check() declines if that
 * role may not read all the rows of both tables.
 */
static bool
try_check_by_join(const ForeignKey *key)
{
	Relation referenced;
	Oid user;
	int context;
	bool checked;

	if (has_period(key->trigger->tgconstraint))
		return false;
	referenced = table_open(key->trigger->tgconstrrelid, RowShareLock);
	GetUserIdAndSecContext(&user, &context);
	SetUserIdAndSecContext(referenced->rd_rel->relowner,
						   context | SECURITY_LOCAL_USERID_CHANGE |
							   SECURITY_NOFORCE_RLS);
	checked = compat_may_use_schema(RelationGetNamespace(key->rel)) &&
			  RI_Initial_Check(key->trigger, key->rel, referenced);
	SetUserIdAndSecContext(user, context);
	table_close(referenced, NoLock);
	return checked;
}

void
fkeys_check(const Load *load, const LoadTarget *target, Relation rel)
{
	/* The relcache may rebuild its own copy while queries run. */
	TriggerDesc *triggers = CopyTriggerDesc(rel->trigdesc);

	for (int i = 0; triggers != NULL && i < triggers->numtriggers; i++)
	{
		ForeignKey key = {rel, &triggers->triggers[i]};

		if (key.trigger->tgfoid != F_RI_FKEY_CHECK_INS ||
			!trigger_is_enabled(key.trigger))
			continue;
		if (!deleters_see_new_rows(load) || may_have_deferred_deleter(&key) ||
			!try_check_by_join(&key))
			newrows_visit(load, target, rel, check_row, &key);
	}
}
