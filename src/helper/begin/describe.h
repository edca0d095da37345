/*
 * describe.h
 *	  Tell the client what it must know to build a load's pages.
 */
#ifndef BULKFILL_DESCRIBE_H
#define BULKFILL_DESCRIBE_H

#include "helper/core/load.h"

/* Describe an open load, as protocol.h lays it out for the given protocol. */
extern bytea *describe_load(const Load *load, int protocol);

#endif
