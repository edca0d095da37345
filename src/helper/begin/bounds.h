/*
 * bounds.h
 *	  Tell the client how to route rows, where it can do so with certainty.
 */
#ifndef BULKFILL_BOUNDS_H
#define BULKFILL_BOUNDS_H

#include "lib/stringinfo.h"

#include "helper/core/load.h"

/*
 * Write the bounds of root and of all the partitioned tables below it.
 * Returns false if the server must route the rows; what was written is then of
 * no use.
 */
extern bool bounds_describe(StringInfo out, const Load *load, Relation root);

#endif
