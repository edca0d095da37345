/*
 * rerouted.h
 *	  Recognise tables whose rows another extension stores elsewhere.
 */
#ifndef BULKFILL_REROUTED_H
#define BULKFILL_REROUTED_H

#include "utils/relcache.h"

/*
 * Return the name of the extension that stores rel's rows elsewhere, or NULL.
 */
extern const char *rerouted_by(Relation rel);

/* Is that extension Citus? */
extern bool rerouted_by_citus(Relation rel);

#endif
