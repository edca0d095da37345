/*
 * bounds.h
 *	  Tell the client how to route rows, where it can do so with certainty.
 */
#ifndef BULKFILL_BOUNDS_H
#define BULKFILL_BOUNDS_H

#include "lib/stringinfo.h"

#include "helper/core/load.h"

/* False, with out in any state, if some key needs the server. */
extern bool bounds_describe(StringInfo out, const Load *load, Relation root);

#endif
