/*
 * labels.h
 *	  Tie the input's fields to the columns that --create makes for them.
 *
 * A label is what the input calls a column: a header's name in snake_case and
 * then its signs, or a JSON key as it is.  The column's own name may be
 * another, since that must be unique and short.  So the second reading finds
 * its columns by their labels.
 */
#ifndef BULKFILL_LABELS_H
#define BULKFILL_LABELS_H

#include "input/chunk/source.h"

/*
 * Append a name in snake_case, with a NUL after it.  It is empty if it has no
 * letter or digit.
 */
extern void labels_write_snake_case(View name, bool is_utf8, Buffer *out);

/* Return the column that has this label after so many others, or -1. */
extern int labels_find(const ReaderOptions *options, View label, int ordinal);

/*
 * Label a source's fields by a header's names, or by their positions if "names"
 * is NULL.  Then map them to the columns, unless those are yet to be found.
 */
extern bool labels_apply(SourceInfo *source, const View *names, int nfields,
						 LoadError *err);

/* Report a label that the sample did not have.  Returns false. */
extern bool labels_report_new(View label, LoadError *err);

#endif
