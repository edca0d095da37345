/*
 * direct.h
 *	  The direct method: the client builds pages, and the extension writes them.
 */
#ifndef BULKFILL_DIRECT_H
#define BULKFILL_DIRECT_H

#include "loader/direct/directworker.h"
#include "loader/run/method.h"

extern const Method direct_method;

/* The same method for a dry run: it builds the same pages, and drops them. */
extern const Method direct_trial_method;

/*
 * The parts of the load step, for a caller whose workers feed several prepared
 * loads at once.  Each worker is started and finished in its own thread.  Only
 * one that "may_drop_out" can fail to start.  Whatever "ok" is, a load that was
 * opened must be closed.
 */
extern const Plan *direct_get_plan(const TableLoad *load);
extern bool direct_open(TableLoad *load, LoadError *err);
extern DirectWorker *direct_start_worker(const TableLoad *load, int index,
										 bool may_drop_out, LoadError *err);
extern bool direct_finish_worker(void *worker, LoadError *err);
extern bool direct_close(TableLoad *load, bool ok, LoadError *err);

#endif
