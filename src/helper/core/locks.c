/*
 * locks.c
 *	  Take locks that a load can do without.
 */
#include "postgres.h"

#include "helper/core/locks.h"

#include "storage/lmgr.h"

bool
locks_try_exclusive(List *relids)
{
	ListCell *cell;

	foreach (cell, relids)
	{
		if (ConditionalLockRelationOid(lfirst_oid(cell), AccessExclusiveLock))
			continue;
		for (int i = 0; i < foreach_current_index(cell); i++)
			UnlockRelationOid(list_nth_oid(relids, i), AccessExclusiveLock);
		return false;
	}
	return true;
}
