/*
 * indexes.h
 *	  Bring a load's indexes up to date, enforcing their constraints.
 */
#ifndef BULKFILL_INDEXES_H
#define BULKFILL_INDEXES_H

#include "helper/core/load.h"

/*
 * Get the new rows into all the indexes that the writers have not built.  These
 * are rebuilt after a load into new storage, or after a large, exclusive append
 * if they can be locked at once; otherwise the rows are inserted.
 */
extern void indexes_update(const Load *load);

/*
 * A rebuild that fails names no row.  If this error is such a one, and has
 * been rolled back, find a suspect by inserting the rows.  Returns the error
 * to raise.
 */
extern ErrorData *indexes_find_suspect(const Load *load, ErrorData *error);

#endif
