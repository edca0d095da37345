/*
 * json.h
 *	  Print the objects of --json to standard output.
 */
#ifndef BULKFILL_CLI_JSON_H
#define BULKFILL_CLI_JSON_H

#include "loader/commit/leftovers.h"
#include "loader/run/run.h"

/* Print the object for a run that has failed. */
extern void json_print_error(const LoadError *err);

/* Print the object for one that has succeeded; "total" sums its tables up. */
extern void json_print_summary(const Summary *total, const TableLoad *loads,
							   int nloads);

/* Print the object of --create --dry-run. */
extern void json_print_ddl(const char *ddl);

/* Print the object of --recover. */
extern void json_print_recovery(const Table *table, const Recovery *recovery);

#endif
