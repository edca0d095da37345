/*
 * report.h
 *	  Print the result of a run: an error, or what was loaded.
 *
 * Call these after progress_stop, which clears the display and completes the
 * times of the phases.
 */
#ifndef BULKFILL_REPORT_H
#define BULKFILL_REPORT_H

#include "loader/cli/optiontable.h"
#include "loader/reject/rejects.h"
#include "loader/shard/recovery.h"
#include "loader/tables/manifest.h"

/*
 * Print how many rows were rejected for each cause, unless --quiet was given.
 */
extern void report_rejects(const Options *options, const Tally *tally);

/* Print the error to standard error; with --json, to standard output too. */
extern void report_error(const Options *options, const LoadError *err);

/*
 * Print "COPY n", or the object of --json, to standard output.  Unless --quiet
 * was given, also sum up the load on standard error.
 */
extern void report_summary(const Options *options, const TableLoad *loads,
						   int nloads);

/* Print the statements of --create --dry-run.  Fails if that cannot be done. */
extern bool report_designs(const Options *options, const Manifest *manifest,
						   LoadError *err);

/* Print what --recover has done. */
extern void report_recovery(const Options *options, const Table *table,
							const Recovery *recovery);

#endif
