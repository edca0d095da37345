/*
 * tablesink.h
 *	  The sink that stores the rows in their tables.
 */
#ifndef BULKFILL_TABLESINK_H
#define BULKFILL_TABLESINK_H

#include "loader/driver.h"

/* The sink of every run but a dry run. */
extern const Sink table_sink;
extern const Methods storing_methods;

#endif
