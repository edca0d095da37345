/*
 * defaults.h
 *	  Draw the defaults that differ from row to row, a batch at a time.
 */
#ifndef BULKFILL_DEFAULTS_H
#define BULKFILL_DEFAULTS_H

#include "loader/direct/evaluate.h"
#include "loader/run/workers.h"

/* One worker's values, which last until its next batch. */
typedef struct Defaults Defaults;

extern Defaults *defaults_create(const Plan *plan, Servers servers);
extern void defaults_free(Defaults *defaults);

/*
 * Set the row_defaults of the supplies, which are by column, for a batch.  This
 * takes TURN_DEFAULTS if the plan has ordered_defaults.
 */
extern bool defaults_draw(Defaults *defaults, Worker *worker,
						  const RowBatch *batch, Supply *supplies,
						  LoadError *err);

#endif
