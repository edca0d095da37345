/*
 * activity.h
 *	  Show a load in pg_stat_progress_copy and in application_name.
 */
#ifndef BULKFILL_ACTIVITY_H
#define BULKFILL_ACTIVITY_H

/* A load's figures, named as in pg_stat_progress_copy. */
typedef struct Progress
{
	int64 bytes_processed;
	int64 bytes_total;
	int64 tuples_processed;
	int64 tuples_skipped;
} Progress;

/*
 * Give this session a row in pg_stat_progress_copy, if it has none, and set its
 * figures.  The row stays until pgstat_progress_end_command() or any abort.
 */
extern void activity_show_progress(Oid relid, const Progress *progress);

/*
 * Make application_name the label and the phase, until the transaction ends.
 * An empty label leaves it alone.
 */
extern void activity_show_phase(const char *label, const char *phase);

#endif
