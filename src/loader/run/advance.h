/*
 * advance.h
 *	  Carry out --advance-sequences, or warn that it was needed.
 */
#ifndef BULKFILL_ADVANCE_H
#define BULKFILL_ADVANCE_H

#include "loader/run/run.h"

/*
 * Move each sequence that numbers a column past that column's values, but
 * never back.  Like any change to a sequence, this survives a rollback.
 */
extern bool advance_sequences(Connection *connection, const Table *table,
							  LoadError *err);

/*
 * After the commit, warn of each sequence that would repeat a value which the
 * input has given to a key.  If finding out fails, or would mean waiting for a
 * lock, nothing is said.
 */
extern void advance_warn_if_needed(const TableLoad *load);

#endif
