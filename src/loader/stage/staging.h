/*
 * staging.h
 *	  Give a table a staging table, which a method then loads in its place.
 */
#ifndef BULKFILL_STAGING_H
#define BULKFILL_STAGING_H

#include "loader/run/run.h"

/* Return the stamps that a table's rows need: none, unless it is staged. */
extern Stamping staging_choose_stamps(const TableLoad *load);

/*
 * Within the transaction, and with the target locked, create the staging table
 * and make it the load's "table".
 */
extern bool staging_begin(TableLoad *load, LoadError *err);

/* Once the method has finished, make the staged rows ready to be merged. */
extern bool staging_end(TableLoad *load, LoadError *err);

/* Keep what only the staging table has out of an error from loading it. */
extern void staging_explain(LoadError *err);

/* Free what staging_begin has made, if anything. */
extern void staging_free(TableLoad *load);

#endif
