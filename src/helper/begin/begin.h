/*
 * begin.h
 *	  Lock a table, and choose between new storage and append.
 */
#ifndef BULKFILL_BEGIN_H
#define BULKFILL_BEGIN_H

#include "helper/begin/request.h"
#include "helper/rules/eligible.h"

/* Why the load could not be direct, or NULL.  This blocks no reader or writer.
 */
extern Obstacle *begin_assess(const LoadRequest *request);

/* The same under the load's own locks; and if NULL, load_get has the open load.
 */
extern Obstacle *begin_load(const LoadRequest *request);

#endif
