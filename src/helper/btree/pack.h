/*
 * pack.h
 *	  Turn the parts of a load's trees into pages.
 */
#ifndef BULKFILL_PACK_H
#define BULKFILL_PACK_H

#include "helper/core/shared.h"

/* Writer: pack one part of the Division after another, until none is left. */
extern void pack_parts(SharedLoad *shared);

#endif
