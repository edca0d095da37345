/*
 * sequences.h
 *	  --advance-sequences.
 */
#ifndef BULKFILL_SEQUENCES_H
#define BULKFILL_SEQUENCES_H

#include "loader/table.h"

/*
 * Move each sequence that numbers a column past that column's values, but
 * never back.  Like any change to a sequence, this survives a rollback.
 */
extern bool sequences_advance(Connection *connection, const Table *table,
							  LoadError *err);

#endif
