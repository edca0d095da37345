/*
 * locate.h
 *	  Place a refused value in the input, and say what would make it readable.
 */
#ifndef BULKFILL_LOCATE_H
#define BULKFILL_LOCATE_H

#include "input/chunk/batch.h"

/*
 * Add the row's file and line to an error.  If column is not -1, add its name
 * and its value too, and a hint if an option would make that value readable.
 * Returns whether --max-errors may excuse the error.
 */
extern bool batch_locate_error(const RowBatch *batch, uint32_t row, int column,
							   LoadError *err);

/*
 * The same without the batch, for an error that has its line.  The value may be
 * NULL if it is not known.
 */
extern bool source_locate_error(const Source *source, int column,
								const char *value, size_t len, LoadError *err);

#endif
