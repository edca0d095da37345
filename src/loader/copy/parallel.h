/*
 * parallel.h
 *	  The parallel-copy method, which runs a COPY for each worker.
 */
#ifndef BULKFILL_COPY_PARALLEL_H
#define BULKFILL_COPY_PARALLEL_H

#include "loader/run/method.h"

extern const Method parallel_copy_method;

#endif
