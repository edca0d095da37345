/*
 * rejectfile.h
 *	  Write --reject-file: a line of CSV for each skipped row, with its reason.
 */
#ifndef BULKFILL_REJECTFILE_H
#define BULKFILL_REJECTFILE_H

#include "loader/reject/output.h"

/* It starts zeroed, and its owner opens the output. */
typedef struct RejectFile
{
	Output output;
	Buffer hex;
	Buffer defused;
} RejectFile;

extern void rejectfile_close(RejectFile *list);

/*
 * Write the file, line, column and message that *err has, and the row's text.
 * On failure, *err says why.
 */
extern bool rejectfile_write(RejectFile *list, const Source *source, View text,
							 LoadError *err);

#endif
