/*
 * relay.h
 *	  One thread of a sharded load: from batches of rows to every node's pages.
 */
#ifndef BULKFILL_RELAY_H
#define BULKFILL_RELAY_H

#include "loader/direct/directworker.h"
#include "loader/shard/network.h"

typedef struct Relay Relay;

/* Start a worker on each of the network's open loads. */
extern Relay *relay_create(const Network *network, int index, LoadError *err);

/* Free a relay, which may be NULL.  Its workers are their loads'. */
extern void relay_free(Relay *relay);

/* These are WorkerSteps.process and finish; arg is the Relay. */
extern bool relay_process(void *arg, Worker *worker, const RowBatch *batch,
						  LoadError *err);
extern bool relay_finish(void *arg, LoadError *err);

#endif
