/*
 * partitions.h
 *	  Find the staged rows that fit no partition, all at once.
 *
 * One missing partition can make very many bad rows, too many to sift.
 */
#ifndef BULKFILL_MERGE_PARTITIONS_H
#define BULKFILL_MERGE_PARTITIONS_H

#include "loader/merge/attempt.h"

/* Has a row fit no partition, in a table whose rows are not yet checked? */
extern bool partitions_may_explain(const Failure *failure);

/*
 * Set aside, as bad, the rows that are sure to fit no partition.  That is none
 * if a trigger or a default has a say in where they go.
 */
extern bool partitions_set_aside(Merge *merge, LoadError *err);

#endif
