/*
 * dryrun.h
 *	  Check that a load could start, without the locks that starting takes.
 */
#ifndef BULKFILL_DRYRUN_H
#define BULKFILL_DRYRUN_H

#include "loader/run/run.h"

extern bool dryrun_check_start(const TableLoad *load, LoadError *err);

#endif
