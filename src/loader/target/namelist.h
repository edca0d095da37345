/*
 * namelist.h
 *	  Resolve the options that list columns: --columns and the two --force ones.
 */
#ifndef BULKFILL_NAMELIST_H
#define BULKFILL_NAMELIST_H

#include "loader/target/table.h"

extern bool namelist_resolve(Table *table, const Options *options,
							 LoadError *err);

#endif
