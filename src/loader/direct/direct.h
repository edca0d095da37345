/*
 * direct.h
 *	  The direct method: the client builds pages, and the extension writes them.
 */
#ifndef BULKFILL_DIRECT_H
#define BULKFILL_DIRECT_H

#include "loader/run/run.h"

typedef enum DirectResult
{
	DIRECT_DONE,
	DIRECT_FAILED,
	DIRECT_IMPOSSIBLE /* nothing was done or read; the error says why not */
} DirectResult;

/* Do the whole load, from BEGIN to COMMIT or ROLLBACK, and fill the summary. */
extern DirectResult direct_run(TableLoad *load, LoadError *err);

#endif
