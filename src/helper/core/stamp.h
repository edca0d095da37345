/*
 * stamp.h
 *	  Check the structure of a client's page, and make it the server's.
 *
 * Pure: these call nothing in the server, so they can be fuzzed without one.
 */
#ifndef BULKFILL_STAMP_H
#define BULKFILL_STAMP_H

#include "access/htup_details.h"
#include "storage/bufpage.h"

/*
 * What a load's tuples are marked with: the leader's transaction and command.
 */
typedef struct Stamp
{
	TransactionId xid;
	CommandId cid;
	bool frozen;
} Stamp;

/*
 * Return a sentence on what is wrong with an aligned tuple's header, or NULL.
 */
extern const char *stamp_check_tuple(const HeapTupleHeaderData *tuple,
									 size_t len, int natts);

/* Return a sentence on what is wrong with an aligned page, or NULL. */
extern const char *stamp_check_page(const char *page, int natts);

/*
 * Overwrite all that a checked page says of transactions, visibility and its
 * place.  The tuple headers must agree with those that heap_prepare_insert()
 * and RelationPutHeapTuple() leave.  Returns the number of tuples.
 */
extern int stamp_page(char *page, BlockNumber blkno, const Stamp *stamp);

#endif
