/*
 * setaside.h
 *	  Drop an empty table's indexes and keys for COPY, and make them again.
 */
#ifndef BULKFILL_SETASIDE_H
#define BULKFILL_SETASIDE_H

#include "loader/run/run.h"

/* The statements that restore them.  A zeroed SetAside has none. */
typedef struct SetAside
{
	Buffer indexes;
	Buffer foreign_keys;
	int count;
} SetAside;

/*
 * If --lock=exclusive was given, drop what is sure to come back as it was, or
 * else suggest that option.  The table is locked.  If anything is dropped, the
 * transaction is left in a savepoint.
 */
extern bool setaside_begin(SetAside *self, const TableLoad *load,
						   LoadError *err);

/* Make them again, which checks the rows, and release the savepoint. */
extern bool setaside_restore(const SetAside *self, const TableLoad *load,
							 LoadError *err);

/* After that has failed, go back to the empty table with all its indexes. */
extern bool setaside_undo(const TableLoad *load, LoadError *err);

extern void setaside_free(SetAside *self);

#endif
