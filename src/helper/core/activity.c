/*
 * activity.c
 *	  Show a load in pg_stat_progress_copy and in application_name.
 */
#include "postgres.h"

#include "helper/core/activity.h"

#include "utils/guc.h"

#include "walgen/compat.h"

void
activity_show_progress(Oid relid, const Progress *progress)
{
	static const int columns[] = {PROGRESS_COPY_COMMAND, PROGRESS_COPY_TYPE,
								  PROGRESS_COPY_BYTES_PROCESSED,
								  PROGRESS_COPY_BYTES_TOTAL,
								  PROGRESS_COPY_TUPLES_PROCESSED};
	const int64 values[] = {PROGRESS_COPY_COMMAND_FROM, PROGRESS_COPY_TYPE_PIPE,
							progress->bytes_processed, progress->bytes_total,
							progress->tuples_processed};

	/* Starting again would zero the figures for a moment. */
	if (MyBEEntry->st_progress_command != PROGRESS_COMMAND_COPY ||
		MyBEEntry->st_progress_command_target != relid)
		pgstat_progress_start_command(PROGRESS_COMMAND_COPY, relid);
	pgstat_progress_update_multi_param(lengthof(columns), columns, values);
	compat_report_skipped_rows(progress->tuples_skipped);
}

void
activity_show_phase(const char *label, const char *phase)
{
	if (label[0] != '\0')
		(void) set_config_option(
			"application_name", psprintf("%s%s", label, phase), PGC_USERSET,
			PGC_S_SESSION, GUC_ACTION_LOCAL, true, 0, false);
}
