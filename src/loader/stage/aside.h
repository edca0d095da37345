/*
 * aside.h
 *	  Keep the staged rows that are not to reach the target, and report them.
 */
#ifndef BULKFILL_ASIDE_H
#define BULKFILL_ASIDE_H

#include "loader/stage/state.h"
#include "loader/reject/rejects.h"

/* Why rows are set aside.  The strings may be empty. */
typedef struct Reason
{
	SkipKind kind;
	const char *sqlstate;
	const char *column;
	const char *message;
} Reason;

/* Create the aside table, beside a staging table that has its lasting name. */
extern bool aside_create(const Merge *merge, LoadError *err);

/*
 * Move the staged rows "s" that meet the condition, and add their number to
 * *count.  Rejected rows are also taken off the summary's good ones.
 */
extern bool aside_move(Merge *merge, const char *condition, Reason reason,
					   uint64_t *count, LoadError *err);

/*
 * Append an INSERT that notes some staged rows "s" as duplicates, and leaves
 * them where they are.  The caller adds the WHERE clause.
 */
extern void aside_write_duplicates(const Merge *merge, Buffer *sql);

/* Keep --sync from deleting, since a key to be spared is unknown, and warn. */
extern void aside_forbid_deleting(Merge *merge, const char *why);

/* Say where in the input the row with this place is.  Returns its source. */
extern const Source *aside_locate(const Merge *merge, uint64_t place,
								  LoadError *err);

/*
 * Pass the rows that were set aside to the run's rejects, in the input's order.
 * Fails at a bad row that is one too many.
 */
extern bool aside_report(const Merge *merge, LoadError *err);

#endif
