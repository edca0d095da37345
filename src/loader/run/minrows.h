/*
 * minrows.h
 *	  Guard a table against an input that has too few rows.
 */
#ifndef BULKFILL_MINROWS_H
#define BULKFILL_MINROWS_H

#include "loader/run/run.h"

/* Fail if the table has got fewer good rows than --min-rows or --sync needs. */
extern bool minrows_check(const TableLoad *load, LoadError *err);

/*
 * Warn if --truncate has left the table empty, unless --min-rows allows that.
 */
extern void minrows_warn(const TableLoad *load);

#endif
