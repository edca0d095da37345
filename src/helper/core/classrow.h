/*
 * classrow.h
 *	  Change the pg_class row of new storage, and make GRANT wait for that.
 */
#ifndef BULKFILL_CLASSROW_H
#define BULKFILL_CLASSROW_H

#include "utils/relcache.h"

/*
 * Keep GRANT from the relation's row until the transaction has ended.  This
 * does not wait: it returns false if another transaction is changing the row.
 */
extern bool classrow_try_to_hold(Oid relid);

/* Let go of the rows that are held, without having changed them. */
extern void classrow_release_all(void);

/* Record the size of a relation's new storage, for the planner. */
extern void classrow_record_size(Relation rel, double ntuples, bool frozen);

#endif
