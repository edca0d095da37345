/*
 * order.h
 *	  Put a run's tables in an order that their foreign keys allow.
 */
#ifndef BULKFILL_ORDER_H
#define BULKFILL_ORDER_H

#include "loader/run/run.h"

/*
 * Sort the loads so that each table follows those that it refers to.  Tables
 * that refer to each other in a circle become neighbours, and a staged group.
 * They must be in the order of the run's "targets" at first.  Fails if one
 * table is part of another.
 */
extern bool order_tables(TableLoad *loads, int nloads, LoadError *err);

#endif
