/*
 * unpaged.h
 *	  Find the tables whose rows must be inserted, and not written as pages.
 */
#ifndef BULKFILL_UNPAGED_H
#define BULKFILL_UNPAGED_H

#include "helper/rules/eligible.h"

/*
 * Say why logical decoding may need a relation's rows, which it does not see in
 * page images; or return NULL.  skip_logical_decoding does not excuse a table
 * that is published.
 */
extern Obstacle *unpaged_for_decoding(Relation rel, bool skip_logical_decoding);

/* Say why pages cannot be appended while VACUUM may run, or return NULL. */
extern Obstacle *unpaged_beside_vacuum(Relation rel);

#endif
