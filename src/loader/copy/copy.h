/*
 * copy.h
 *	  The COPY method, on one connection or on one for each worker.
 */
#ifndef BULKFILL_COPY_H
#define BULKFILL_COPY_H

#include "loader/run/run.h"

/*
 * Do the whole load, from BEGIN to COMMIT or ROLLBACK, by the method that
 * load->summary.method names, and fill in the rest of the summary.
 */
extern bool copy_run(TableLoad *load, LoadError *err);

#endif
