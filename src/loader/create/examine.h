/*
 * examine.h
 *	  Read the input of a table that is yet to be made, to find its columns.
 */
#ifndef BULKFILL_EXAMINE_H
#define BULKFILL_EXAMINE_H

#include "input/values/profile.h"
#include "loader/run/run.h"

/*
 * Fill in a zeroed profile from all the rows or, if a file can be read only
 * once, from the first ones.  *is_whole says which.  The files must have tapes.
 */
extern bool examine_input(const Run *run, FileList files, Profile *profile,
						  bool *is_whole, LoadError *err);

#endif
