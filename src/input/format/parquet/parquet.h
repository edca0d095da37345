/*
 * parquet.h
 *	  Parquet, which libduckdb reads for us.
 */
#ifndef BULKFILL_PARQUET_H
#define BULKFILL_PARQUET_H

#include "input/chunk/format.h"

extern const Format parquet_format;

#endif
