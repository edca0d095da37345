/*
 * blame.h
 *	  Decide which of the server's errors --max-errors may excuse.
 */
#ifndef BULKFILL_BLAME_H
#define BULKFILL_BLAME_H

#include "base/vector.h"
#include "loader/target/table.h"

/* What either method can tell of an error that came with a row. */
typedef struct RowError
{
	const char *sqlstate;
	const Column *column; /* whose value was being read, or NULL */
	bool nested; /* it arose in a function in SQL or a procedural language */
} RowError;

/* Is the row at fault, so that the next one may well be good? */
extern bool blame_falls_on_row(RowError error);

/*
 * Return, by column, a statement that evaluates its default, or NULL where it
 * has none.  The memory goes to "owned".  Returns NULL on failure.
 */
extern const char **blame_list_default_trials(const Table *table,
											  Connection *connection,
											  Allocations *owned,
											  LoadError *err);

/*
 * Run one of those in a savepoint, and clear *excusable if it fails with this
 * SQLSTATE: the default is then at fault, and not the row that used it.
 */
extern bool blame_try_default(Connection *connection, const char *trial,
							  const char *sqlstate, bool *excusable,
							  LoadError *err);

#endif
