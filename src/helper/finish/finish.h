/*
 * finish.h
 *	  Make a load's rows a proper part of their tables.
 */
#ifndef BULKFILL_FINISH_H
#define BULKFILL_FINISH_H

#include "helper/core/load.h"

/*
 * Close the load, check what was stored, update the indexes and check the
 * foreign keys; the transaction may then commit.  The counts are the client's:
 * pages of all targets, and rows of the leaves.
 */
extern void finish_load(Load *load, int64 npages, int64 nrows);

#endif
