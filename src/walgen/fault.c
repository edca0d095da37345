/*
 * fault.c
 *	  Named points at which a test build misbehaves on request.
 */
#include "postgres.h"

#include "walgen/fault.h"

#ifdef BULKFILL_FAULTS

#include <signal.h>

#include "utils/guc.h"

#define DAWDLE_US 30000

/* Does bulkfill.fault ask for this action at this point?  If so, log that. */
static bool
is_requested(const char *point, const char *action)
{
	const char *setting = GetConfigOption("bulkfill.fault", true, false);
	char entry[64];
	const char *found;

	if (setting == NULL)
		return false;
	snprintf(entry, sizeof(entry), "%s:%s", point, action);
	found = strstr(setting, entry);
	if (found == NULL || (found != setting && found[-1] != ','))
		return false;
	elog(LOG, "fault %s", entry);
	return true;
}

void
fault_point(const char *point)
{
	if (is_requested(point, "stop"))
		raise(SIGSTOP);
	if (is_requested(point, "dawdle"))
		pg_usleep(DAWDLE_US);
	if (is_requested(point, "kill"))
		raise(SIGKILL);
	if (is_requested(point, "terminate"))
		elog(FATAL, "injected fault at \"%s\"", point);
	if (is_requested(point, "error"))
		elog(ERROR, "injected fault at \"%s\"", point);
}

bool
fault_omits(const char *point)
{
	return is_requested(point, "omit");
}

int
fault_errno(const char *point)
{
	if (is_requested(point, "enospc"))
		return ENOSPC;
	return is_requested(point, "eio") ? EIO : 0;
}

#endif
