/*
 * tablesink.h
 *	  The sink that stores the rows in their tables.
 */
#ifndef BULKFILL_TABLESINK_H
#define BULKFILL_TABLESINK_H

#include "loader/driver.h"

extern const Sink table_sink;

#endif
