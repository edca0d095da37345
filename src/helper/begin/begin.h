/*
 * begin.h
 *	  Lock a table, and choose the way in which its rows are stored.
 */
#ifndef BULKFILL_BEGIN_H
#define BULKFILL_BEGIN_H

#include "helper/begin/request.h"
#include "helper/rules/eligible.h"

/*
 * Return why the load could not be direct, or NULL.  This blocks no reader or
 * writer.  Nor does it wait for the table's lock: if COPY would have to, the
 * answer is NULL, and begin_load decides.
 */
extern Obstacle *begin_assess(const LoadRequest *request);

/*
 * Judge the table as begin_assess does, but under the load's own locks.  If
 * there is no obstacle, open the load, which load_get then gives, and return
 * NULL.
 */
extern Obstacle *begin_load(const LoadRequest *request);

#endif
