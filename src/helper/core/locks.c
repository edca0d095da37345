/*
 * locks.c
 *	  Take locks that a load can do without.
 */
#include "postgres.h"

#include "helper/core/locks.h"

#include "miscadmin.h"
#include "storage/lmgr.h"

bool
locks_try_all(List *relids, LOCKMODE lockmode)
{
	ListCell *cell;

	foreach (cell, relids)
	{
		if (ConditionalLockRelationOid(lfirst_oid(cell), lockmode))
			continue;
		locks_release_all(
			list_truncate(list_copy(relids), foreach_current_index(cell)),
			lockmode);
		return false;
	}
	return true;
}

bool
locks_held_by_others(const List *relids, LOCKMODE lockmode)
{
	ListCell *cell;
	int count = 0;

	foreach (cell, relids)
	{
		LOCKTAG tag;

		SET_LOCKTAG_RELATION(tag, MyDatabaseId, lfirst_oid(cell));
		(void) GetLockConflicts(&tag, lockmode, &count);
		if (count > 0)
			return true;
	}
	return false;
}

void
locks_release_all(const List *relids, LOCKMODE lockmode)
{
	ListCell *cell;

	foreach (cell, relids)
		UnlockRelationOid(lfirst_oid(cell), lockmode);
}
