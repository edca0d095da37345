/*
 * report.h
 *	  The last words: an error, or what was loaded.  After progress_stop.
 */
#ifndef BULKFILL_REPORT_H
#define BULKFILL_REPORT_H

#include "loader/cli/optiontable.h"

extern void report_error(const Options *options, const LoadError *err);
extern void report_summary(const Options *options, const Summary *summary);

#endif
