/*
 * locks.c
 *	  Take locks that a load can do without.
 */
#include "postgres.h"

#include "helper/core/locks.h"

#include "storage/lmgr.h"

bool
locks_try_all(List *relids, LOCKMODE lockmode)
{
	ListCell *cell;

	foreach (cell, relids)
	{
		if (ConditionalLockRelationOid(lfirst_oid(cell), lockmode))
			continue;
		for (int i = 0; i < foreach_current_index(cell); i++)
			UnlockRelationOid(list_nth_oid(relids, i), lockmode);
		return false;
	}
	return true;
}
