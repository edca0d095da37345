/*
 * rerouted.h
 *	  Recognise tables whose rows another extension stores elsewhere.
 */
#ifndef BULKFILL_REROUTED_H
#define BULKFILL_REROUTED_H

#include "utils/relcache.h"

/* The name of that extension, or NULL. */
extern const char *rerouted_by(Relation rel);

#endif
