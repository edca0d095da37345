/*
 * module.c
 *	  The library's identity.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/builtins.h"

#include "base/version.h"

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(bulkfill_version);

Datum
bulkfill_version(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(cstring_to_text(BULKFILL_VERSION));
}
