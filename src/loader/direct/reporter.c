/*
 * reporter.c
 *	  Keep a direct load's figures in pg_stat_progress_copy up to date.
 *
 * Only the client knows how much of the input it has read.  It tells the
 * leader, from a thread of its own so that no worker waits for that.
 */
#include "loader/direct/reporter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/ticker.h"
#include "loader/display/progress.h"

#define INTERVAL_MS 250

struct Reporter
{
	Connection *leader;
	int64_t total_bytes;
	Ticker *ticker;
	ProgressCounts before; /* those of the run's earlier tables */
	ProgressCounts reported;
};

/*
 * Send the figures if they have changed.  A failure ends the leader's
 * transaction, and so is reported by its next statement.
 */
static void
report(void *arg)
{
	Reporter *reporter = arg;
	ProgressCounts counts = progress_counts();
	char sql[160];
	LoadError ignored;

	counts.bytes -= reporter->before.bytes;
	counts.rows -= reporter->before.rows;
	counts.skipped -= reporter->before.skipped;
	if (memcmp(&counts, &reporter->reported, sizeof(counts)) == 0)
		return;
	reporter->reported = counts;
	snprintf(
		sql, sizeof(sql),
		"SELECT bulkfill.report_progress(%llu, %lld, %llu, %llu)",
		(unsigned long long) counts.bytes, (long long) reporter->total_bytes,
		(unsigned long long) counts.rows, (unsigned long long) counts.skipped);
	(void) connection_send(reporter->leader, sql, 0, NULL, &ignored);
}

Reporter *
reporter_start(const TableLoad *load)
{
	Reporter *reporter = memory_alloc(1, sizeof(Reporter));
	int64_t total_bytes = reader_total_bytes(load->reader);
	LoadError ignored;

	reporter->leader = load->run->leader;
	reporter->before = progress_counts();

	/* The view shows a size that is not known as zero. */
	reporter->total_bytes = total_bytes > 0 ? total_bytes : 0;
	if ((reporter->ticker =
			 ticker_start(INTERVAL_MS, report, reporter, &ignored)) != NULL)
		return reporter;
	free(reporter);
	return NULL;
}

void
reporter_stop(Reporter *reporter)
{
	if (reporter == NULL)
		return;
	ticker_stop(reporter->ticker);
	report(reporter);
	free(reporter);
}
