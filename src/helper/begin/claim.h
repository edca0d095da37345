/*
 * claim.h
 *	  Lock each partition of a shared load when it gets its first rows.
 */
#ifndef BULKFILL_CLAIM_H
#define BULKFILL_CLAIM_H

#include "helper/core/load.h"

/*
 * List a locked table with all its partitions, and take ACCESS SHARE on those.
 * Returns NIL if another session keeps one of them for more than a moment.
 */
extern List *claim_borrow_partitions(Oid relid);

/*
 * Release the partitions of a load that claims them later.  Call this once,
 * when the load has been described.
 */
extern void claim_release_partitions(const Load *load);

/*
 * See that the load may write to a target, by locking its leaf if need be.  It
 * is an error if there is no such target, or if it no longer suits the load.
 */
extern LoadTarget *claim_target(Load *load, int number);

#endif
