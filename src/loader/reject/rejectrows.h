/*
 * rejectrows.h
 *	  Write --reject-rows: the rejected rows as they were, fit to load again.
 */
#ifndef BULKFILL_REJECTROWS_H
#define BULKFILL_REJECTROWS_H

#include "loader/reject/output.h"

typedef struct RejectRows RejectRows;

/* Create or empty the file for one table's rows. */
extern RejectRows *rejectrows_open_file(const char *path, FileList inputs,
										LoadError *err);

/*
 * Make the folder for several tables' rows, if it is missing.  Of what it
 * holds, remove the files that an earlier load would have written for them.
 */
extern RejectRows *rejectrows_open_folder(const char *path,
										  const Table *const *tables,
										  int ntables, FileList inputs,
										  LoadError *err);

/* End the files if that is not done, and free the state.  Accepts NULL. */
extern void rejectrows_close(RejectRows *rows);

/* Write one row's bytes, below the header of its source. */
extern bool rejectrows_write(RejectRows *rows, const Table *table,
							 const Source *source, View bytes, LoadError *err);

/* After the last row, end the files and make them durable. */
extern bool rejectrows_finish(RejectRows *rows, LoadError *err);

#endif
