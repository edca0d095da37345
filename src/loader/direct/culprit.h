/*
 * culprit.h
 *	  Find the line of a row that the server refused only after the last.
 */
#ifndef BULKFILL_LOADER_CULPRIT_H
#define BULKFILL_LOADER_CULPRIT_H

#include "loader/protocol/plan.h"
#include "loader/run/run.h"

/*
 * If the extension has described the row that caused err, read the input
 * again, and give err that row's place if it is certain.  The leader's
 * transaction must have ended.
 */
extern void culprit_locate(const TableLoad *load, const Plan *plan,
						   LoadError *err);

#endif
