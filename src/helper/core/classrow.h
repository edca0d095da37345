/*
 * classrow.h
 *	  Make GRANT wait for a transaction that changes a table's row in pg_class.
 */
#ifndef BULKFILL_CLASSROW_H
#define BULKFILL_CLASSROW_H

/*
 * Keep GRANT from the relation's row until the transaction has ended.  This
 * does not wait: it returns false if another transaction is changing the row.
 */
extern bool classrow_try_to_hold(Oid relid);

/* Let go of the rows that are held, without having changed them. */
extern void classrow_release_all(void);

#endif
