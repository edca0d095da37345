/*
 * spared.h
 *	  Keep the keys of rejected lines, whose rows --sync must not delete.
 */
#ifndef BULKFILL_SPARED_H
#define BULKFILL_SPARED_H

#include "loader/copyin/copyrows.h"

typedef struct Spared Spared;

/*
 * Start collecting.  "in_key" has a flag for each of the table's columns, and
 * is copied.  The keys are bound for table "target", which has those columns.
 */
extern Spared *spared_create(const Table *table, const bool *in_key,
							 const char *target, const Connection *connection);

/* Accepts NULL. */
extern void spared_free(Spared *spared);

/* Keep the key of a rejected row.  Callers take turns. */
extern void spared_add(Spared *spared, const RowBatch *batch, uint32_t row);

/*
 * Store the keys in the target, within the connection's transaction.  If the
 * key of some line is not known after all, *doubt is set to the reason, which
 * lives as long as the Spared; and otherwise to NULL.
 */
extern bool spared_store(Spared *spared, Connection *connection,
						 const char **doubt, LoadError *err);

#endif
